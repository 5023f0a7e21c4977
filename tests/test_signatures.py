"""Notebooks, `mock.create_autospec` and command-line wrappers evaluate a function's annotations."""

import inspect

import pytest

import ner

FUNCTIONS = [name for name in ner.__all__ if inspect.isfunction(getattr(ner, name))]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_public_function_can_be_inspected(name):
    assert inspect.signature(getattr(ner, name)).parameters
