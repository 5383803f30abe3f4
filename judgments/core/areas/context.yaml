name: context
area: context
questions:
  # Both are asked for each pair that is not pinned; {key} becomes its key in the history.
  call:
    type: noul
    instructions: To finish the user's task, does the assistant still need to know that the tool call {key} was made?
    criteria:
      "true": That this call was made, and with which input, still matters to the work ahead.
      "false": The call is unrelated or was superseded, and forgetting it would change nothing.
  result:
    type: noul
    instructions: To finish the user's task, does the assistant still need the exact text that the tool call {key} returned?
    criteria:
      "true": The work ahead will quote, edit or reason from that text.
      "false": The text is out of date or beside the point, or only the fact of the call matters.
settings:
  # No at or below the first number, yes at or above the second.
  call_band: [0.2, 0.8]
  result_band: [0.2, 0.8]
  # A call to any other tool is pinned, as is one that did not succeed. A pinned pair is always kept.
  removable_tools: [read]
  # A result in the file stands for this many copies of itself. Set 1 if yours are whole.
  result_repeats: 400
  # The share by which a conversation must shrink for its compaction to be adopted.
  least_reduction: 0.01
