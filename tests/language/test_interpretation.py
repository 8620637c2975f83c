import itertools

import pytest

from asrkit import AsrkitError, Grammar, read_grammar

HOME = """
grammar home;
public <switch> = turn (on {state=1} | off {state = "0"}) [the] (<room> {room} light) {device};
public <timer> = [please] {polite} wait (1..120) {count} (minutes | hours) {unit};
public <call> = call <home.name> {who} [or <name> {who}];
<room> = hall | living room;
"""


@pytest.mark.parametrize(
    ("sentence", "intent", "slots"),
    [
        (
            "turn on the living room light",
            "switch",
            {"state": "1", "room": "living room", "device": "living room light"},
        ),
        ("TURN off hall light", "switch", {"state": "0", "room": "hall", "device": "hall light"}),
        ("wait 45 hours", "timer", {"count": "45", "unit": "hours"}),
        ("please wait 1 minutes", "timer", {"polite": "please", "count": "1", "unit": "minutes"}),
        ("call ann or jo lee", "call", {"who": "Jo Lee."}),
        ("wait 121 hours", None, {}),
    ],
)
def test_intents_and_slots(sentence, intent, slots):
    grammar = Grammar.from_jsgf(HOME, lists={"name": ["Ann", "Jo Lee."]})
    assert grammar.interpret(sentence.split())[:2] == (intent, slots)


def test_a_public_rule_inside_another_is_not_the_intent():
    grammar = Grammar.from_jsgf("public <stop> = stop; public <late> = <stop> later;")
    assert [grammar.interpret(words).intent for words in (["stop"], ["stop", "later"])] == ["stop", "late"]


def test_a_tag_after_recursion_holds_the_words_from_its_own_start():
    grammar = Grammar.from_jsgf("public <a> = x <b> {after_x} | end; <b> = y <a> {after_y};")
    for count in range(1, 4):
        words = ["x", "y"] * count + ["end"]
        assert grammar.interpret(words).slots == {"after_x": " ".join(words[1:]), "after_y": " ".join(words[2:])}


def test_a_list_gives_the_same_sentences_as_a_written_rule_and_replaces_only_its_own():
    rules = "public <go> = <who> to <where>; <who> = me;"
    listed = Grammar.from_jsgf(rules, lists={"where": ["b", "a c"]}).with_lists({"who": ["a", "b c", "A"]})
    written = Grammar.from_jsgf("public <go> = (a | b c) to (b | a c);")
    for words in itertools.chain(*(itertools.product(["a", "b", "c", "to", "me"], repeat=n) for n in (3, 4, 5))):
        assert listed.language_model.sentence_cost(words) == pytest.approx(written.language_model.sentence_cost(words))


def test_an_empty_list_rules_out_only_its_own_sentences():
    grammar = Grammar.from_jsgf(HOME, lists={"name": []})
    assert [grammar.interpret(text.split()).intent for text in ("call", "wait 2 hours")] == [None, "timer"]


@pytest.mark.parametrize(
    ("entry", "words"),
    [("Dr. Smith", "dr smith"), ("Bob [work]", "bob work"), ("[Kitchen]", "kitchen"), ("Room # 1", "room 1")],
)
def test_a_slot_holds_an_entry_as_it_was_given(entry, words):
    grammar = Grammar.from_jsgf(HOME, lists={"name": ["Ann", entry]})
    assert grammar.interpret(["call", *words.split()]).slots == {"who": entry}


def test_faults_in_lists_say_where_they_are(tmp_path):
    (path := tmp_path / "home.jsgf").write_text(HOME)
    (names := tmp_path / "names.txt").write_text("# friends\nAnn\n\nBo | Jo\n")
    with pytest.raises(AsrkitError, match=r"names.txt:4: .* syntax such as \|"):
        read_grammar(path, lists={"name": names})
    with pytest.raises(AsrkitError, match="home.jsgf:5: There is no rule <.*name>, and no list"):
        read_grammar(path)
    with pytest.raises(AsrkitError, match="no rule <names> for the list"):
        read_grammar(path, lists={"name": ["Ann"], "names": ["Bo"]})
    with pytest.raises(AsrkitError, match="while the list name is empty"):
        Grammar.from_jsgf("public <call> = call <name>;", lists={"name": []})
    with pytest.raises(AsrkitError, match="as a list"):
        read_grammar(path, lists={"name": "Ann"})
