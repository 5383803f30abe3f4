import pytest

from judgments.core.thinking import without_thinking


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("no", "no"),
        ("<think>\nyes\n</think>\n\nno", "no"),
        ("<think>yes</think>no", "no"),
        ("<Thinking>yes</Thinking> no", "no"),
        ("[THINK]yes[/THINK]no", "no"),
        ("yes\n</think>\n\nno", "no"),
        ("<think>it prints `</think>` yes</think>no", "no"),
        ('{"tag": "<think>"}', '{"tag": "<think>"}'),
        ("<think>\nyes, and then it ran out of tokens", ""),
        ("no, it prints </think> yes", ""),
        ("<think>it prints </think>\nyes\n</think>no", ""),
    ],
)
def test_only_what_is_surely_no_thinking_is_the_answer(text, answer):
    assert without_thinking(text) == answer
