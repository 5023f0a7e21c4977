"""A small reader for each format, and the writers. Start at `choosing`; all answer in `shapes`.

- A token in each row: `conll`, `conllu` and `ontonotes` share `grid` and `layout`.
- A sentence on each line: `inline` and `parallel`.
- Tables: `headers`, `sheets` and `cells` cut one up, and `tables` hands it to `grid` or `records`.
- Records: `json_records` parses them, `tools` unwraps them, and `records` tells `token_lists` from
  `span_records`, which has `sides` and `marks`.
- Text with spans: `standoff` and `webanno`. Such spans are placed by `spans` and `counting`.
- `term_lists` reads gazetteers, `unread` names what is refused, and `writing` and `exports` write.
"""
