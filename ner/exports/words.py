"""What a model makes of a word alone, as a graph of its own.

It can then run once for all the distinct words of a call, and not once for each batch.
"""

from collections.abc import Collection
from copy import deepcopy

import onnx
from onnx.helper import make_tensor_value_info

from ner.exports.nodes import drop_unused, is_look_up, read_by, readers, with_bodies


def split_off_words(
    model: onnx.ModelProto, of_words: Collection[str], weights: Collection[str]
) -> onnx.ModelProto | None:
    """The part that needs only the inputs `of_words`; `model` then takes its tables instead.

    There is none, unless all that the rest does with those tables is to look up rows in them.
    """
    graph, by_word, rest = model.graph, set(of_words), []
    by_token = {each.name for each in graph.input} - {*of_words, *weights}
    for node in graph.node:
        if by_token & (inputs := read_by([node])):
            by_token.update(node.output)
            rest += readers(node)
        elif by_word & inputs:
            by_word.update(node.output)
    uses = [(node, n) for node in rest for n, name in enumerate(node.input) if name in by_word]
    if not uses or not all(n == 0 and is_look_up(node) for node, n in uses):
        return None

    tables = dict.fromkeys(node.input[0] for node, _ in uses)
    names = {old: f"table_{n}" for n, old in enumerate(tables)}
    for node in (node for body in with_bodies(graph) for node in body.node):
        node.input[:] = [names.get(name, name) for name in node.input]
        node.output[:] = [names.get(name, name) for name in node.output]
    ends = [make_tensor_value_info(n, onnx.TensorProto.FLOAT, [None, None]) for n in names.values()]
    words = deepcopy(model)
    del words.graph.output[:]
    words.graph.output.extend(ends)
    graph.input.extend(ends)
    for node in [node for node in graph.node if set(node.output) & set(names.values())]:
        graph.node.remove(node)
    for part in (graph, words.graph):
        drop_unused(part)
        used = read_by(part.node) | {each.name for each in part.output}
        for each in [each for each in part.input if each.name not in used]:
            part.input.remove(each)
    return words
