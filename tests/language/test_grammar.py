import itertools
import math
import random
import re

import pytest

from asrkit.errors import AsrkitError
from asrkit.language import Grammar, read_grammar
from asrkit.language.grammar import determinisation

SENTENCES = ["".join(letters) for length in range(6) for letters in itertools.product("abc", repeat=length)]
ROBOT = """#JSGF V1.0 UTF-8 en;
/** Commands. @example go left */
grammar com.example.robot;

public <move> = [please] go <robot.way>+ {move};  // a comment; with <marks> = "
public <visit> = visit ("New York" {NY} | Zürich { a \\} b } {two} | public | grammar);
<way> = /3/ left {L} | /1.0f/ right {R} | /0/ back;
"""


def probability(grammar, sentence):
    return math.exp(-grammar.language_model.sentence_cost(sentence.split()))


def assert_language(grammar, pattern):
    accepted = [s for s in SENTENCES if grammar.language_model.sentence_cost(s) < math.inf]
    assert accepted == [s for s in SENTENCES if re.fullmatch(pattern, s)]


@pytest.mark.parametrize(
    ("rules", "pattern"),
    [
        ("public <x> = a+ | b* c;", "a+|b*c"),
        ("public <x> = (a* b+)* c | a;", "(a*b+)*c|a"),
        ("public <x> = a b* | c;", "ab*|c"),
        ("public <x> = a <NULL> b | c <VOID> | <NULL>;", "ab|"),
        ("public <x> = a; public <y> = b <x>; <z> = c;", "a|ba"),
        ("public <x> = <y> <y>* c; <y> = [a] [b];", "[ab]*c"),
        ("public <x> = a | b <x>;", "b*a"),
        ("public <x> = <y> c <y>; <y> = a [<z>]; <z> = b <y>;", "a(ba)*ca(ba)*"),
        ("public <x> = a | b <endless>; <endless> = c <endless>;", "a"),
        ("grammar g; public <x> = a [<g.x>];", "a+"),
        ("public <x> = a | (b <x> {t}) {u} | c <x>;", "[bc]*a"),
        ("grammar p.g; public <x> = <p.g.y> <g.y>; <y> = a | b;", "[ab][ab]"),
        ("public <1+2=3> = <$(a|b)>; <$(a|b)> = a , b ? | c;", "ab|c"),
        ("public <x> = /3.14e3/ a | /* or */ / 8f / b | /.5/ c {};", "a|b|c"),
        ("public <x> = a | <y>; <y> = b | <x>;", "a|b"),
        ("public <x> = (/1/ a | /9/ b)* c | (/9/ a | /2/ b)* c c;", "[ab]*cc?"),
    ],
)
def test_languages_by_enumeration(check_histories, rules, pattern):
    grammar = Grammar.from_jsgf(rules)
    assert_language(grammar, pattern)
    check_histories(grammar.language_model, normalised=False)


def random_expansion(rng, depth):
    """JSGF, and the probability of the likeliest way to each sentence of up to five words."""

    def best(*tables):
        return {s: max(table.get(s, 0) for table in tables) for table in tables for s in table}

    def join(first, second):
        joined = {}
        for (s, p), (t, q) in itertools.product(first.items(), second.items()):
            if len(s + t) <= 5:
                joined[s + t] = max(joined.get(s + t, 0), p * q)
        return joined

    if depth == 0:
        return rng.choice([*((word, {word: 1}) for word in "abcabc"), ("<NULL>", {"": 1})])
    (x, xs), (y, ys) = random_expansion(rng, depth - 1), random_expansion(rng, rng.randrange(depth))
    half = {"": 0.5}
    repeated = join(xs, half)
    for _ in range(5):
        repeated = best(repeated, join(repeated, repeated))
    return rng.choice(
        [
            (f"({x} {y})", join(xs, ys)),
            (f"({x} {y} {{tag}})", join(xs, ys)),
            (f"({x} | {y})", join(best(xs, ys), half)),
            (f"(/1/ {x} | /3/ {y})", best(join(xs, {"": 0.25}), join(ys, {"": 0.75}))),
            (f"[{x}]", best(join(xs, half), half)),
            (f"{x}+", repeated),
            (f"{x}*", best(join(repeated, half), half)),
        ]
    )


@pytest.mark.parametrize("seed", range(60))
def test_random_grammars_against_brute_force(check_histories, monkeypatch, seed):
    text, expected = random_expansion(random.Random(seed), 4)
    for variants in 1, 400:
        monkeypatch.setattr(determinisation, "MAX_VARIANTS", variants)
        grammar = Grammar.from_jsgf(f"public <x> = {text} | d;")
        found = {s: 2 * p for s in SENTENCES if (p := probability(grammar, " ".join(s)))}
        assert found.keys() == expected.keys()
    assert found == pytest.approx(expected, rel=1e-4)
    check_histories(grammar.language_model, normalised=False)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_weights_tags_quotes_and_comments(tmp_path, encoding):
    (tmp_path / "robot.txt").write_text(ROBOT, encoding, newline="\r\n")
    grammar = read_grammar(tmp_path / "robot.txt")
    assert probability(grammar, "go left") == pytest.approx(0.5 * 0.5 * 0.75 * 0.5)
    assert probability(grammar, "go right") == pytest.approx(0.5 * 0.5 * 0.25 * 0.5)
    assert probability(grammar, "visit public") == pytest.approx(0.5 * 0.25)
    assert "back" not in grammar.language_model.words
    assert grammar.tags(["please", "GO", "left", "right", "left"]) == ("L", "R", "L", "move")
    assert grammar.tags(["visit", "New", "York"]) == ("NY",)
    assert grammar.tags(["visit", "Zürich"]) == ("a } b", "two")
    assert grammar.tags(["go"]) == grammar.tags([]) == ()


def test_tags_follow_the_likeliest_reading():
    assert Grammar.from_jsgf("public <x> = /1/ a {rare} | /2/ a {common};").tags("a") == ("common",)
    assert Grammar.from_jsgf("public <x> = a {first} | a {second};").tags("a") == ("first",)


def test_phrase_lists_as_people_type_them(tmp_path, check_histories):
    text = "# Commands\nGo left! ✅\n\n  go  LEFT\n“Don’t stop,” Zoë.\n<s> set to -2.5 </s>\n...\n- goin' home\n"
    (tmp_path / "phrases.txt").write_text(text, "utf-8")
    grammar = read_grammar(tmp_path / "phrases.txt")
    phrases = ["Go left", "Don’t stop Zoë", "set to -2.5", "goin' home"]
    assert set(grammar.language_model.words[3:]) == set(" ".join(phrases).split())
    assert [probability(grammar, phrase) for phrase in phrases] == pytest.approx([0.25] * 4)
    assert probability(grammar, "Go") == probability(grammar, "") == 0
    check_histories(grammar.language_model, normalised=False)


@pytest.mark.parametrize("seed", range(5))
def test_random_phrase_lists(check_histories, seed):
    phrases = random.Random(seed).sample(SENTENCES[1:120], 30)
    grammar = Grammar.from_phrases(map(" ".join, phrases))
    assert_language(grammar, "|".join(phrases))
    assert [probability(grammar, " ".join(phrase)) for phrase in phrases] == pytest.approx([1 / 30] * 30)
    check_histories(grammar.language_model, normalised=False)


def test_a_loop_of_tagged_words_stays_small():
    names = " | ".join(f"w{n} {{{n}}}" for n in range(500))
    assert len(Grammar.from_jsgf(f"public <x> = ({names})+;").language_model.arc_words) == 1001


DOUBLING = "".join(f"<r{n}> = <r{n + 1}> <r{n + 1}>;" for n in range(40))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("public <x> = a;\npublic <list> = <list> a | b;", ":2: <list> refers to itself"),
        ("public <x> = a <y> | c;\n<y> = <x> b;", ":2: <x> refers to itself"),
        ("public <x> = a;\n<unused> = [<typo>+];", ":2: There is no rule <typo>"),
        ("public <x> = a;\n<x> = b;", ":2: <x> is defined already"),
        ("<x> = a;", "No rule is public"),
        ("public <x> = a\npublic <y> = b;", ":2: .*unexpected '='.*lack its ;"),
        ("public <x> = (a | b", ":1: The grammar ends within a rule"),
        ("public <x> = a | | b;", ":1: .*unexpected '[|]' at column 18"),
        ("public <x> = a; /* open", "unexpected '/[*]'"),
        ("public <x> = /1/ a | b;", "every alternative or to none"),
        ("public <x> = /0/ a | /0/ b;", "above 0"),
        ("public <x> = /1e999/ a | /1/ b;", "finite"),
        ("public <x> = /0,5/ a | /-1/ b;", "/0,5/ is not a weight"),
        ("#JSGF V1.0;\nimport <other.*>;", ":2: Imports .* <other"),
        ("public <x> = a <VOID> | <NULL>;", "allows no words"),
        ("grammar g; public <x> = <other.x>;", "There is no rule <other.x>"),
        ('public <x> = dial\n(one | "*" | #);', r':2: Write the symbol "\*" in words'),
        ('public <x> = "press *";', r':1: Write the symbol "\*"'),
        ("yes\npress #", ':2: Write the symbol "#"'),
        ("public <x> = set $level;", r":1: \$level is the syntax of another"),
        ("public <x> = lamp:light_1;", "lamp:light_1 is the syntax of another"),
        ("public <x> = (on | off):state;", ":state is the syntax of another"),
        ("public <x> = 9..1;", "must run upwards"),
        ("public <x> = 1..999999999999;", "at most 2,000 numbers"),
        ("public <x> = " + "1..2000 " * 5000 + ";", "expands to more than"),
        ("public <x> = 1 .. 9;", "not a range"),
        ("public <x> = 0.5..2;", "not a range"),
        ("# lights\nturn (on|off)", ":2: A list of phrases cannot hold"),
        ("[please] stop", ":1: A list of phrases cannot hold"),
        ('["yes",\n"no",]', ":2: This looks like JSON"),
        ('{"phrases": ["yes"]}', "JSON, but not a list of phrases"),
        ("1\n00:00:01,000 --> 00:00:02,000\nyes", "SubRip"),
        ("FSG_BEGIN turtle\nNUM_STATES 2", "Sphinx FSG"),
        ("#ABNF 1.0;\n$x = a | b;", "SRGS"),
        ('<?xml version="1.0"?>\n<grammar root="x">', "SRGS"),
        ("# nothing\n", "allows no words"),
        ("public <x> = " + "[" * 20000 + "a" + "]" * 20000 + ";", ":1: .*nested more than 200"),
        ("public <x> = a" + "*" * 1_000_000 + ";", ":1: .*nested more than 200"),
        ("public " + "".join(f"<r{n}> = <r{n + 1}>;" for n in range(300)) + "<r300> = a;", "nested more than 200"),
        (f"public {DOUBLING} <r40> = a;", "expands to more than"),
        ("public <x> = (a | b)* a" + " (a | b)" * 30 + ";", "too large or ambiguous"),
        ("<x> = " + "a " * 1_000_000, "longer than"),
        ("a " * 500_000, "more than 500,000"),
    ],
    ids=itertools.count(),
)
def test_mistakes_and_limits_are_named(tmp_path, text, message):
    (tmp_path / "bad.gram").write_text(text)
    with pytest.raises(AsrkitError, match=f"bad.gram.*{message}"):
        read_grammar(tmp_path / "bad.gram")


def test_random_damage_gives_a_sound_grammar_or_a_message(check_histories):
    rng, refused = random.Random(0), 0
    for _ in range(300):
        text = list(ROBOT)
        for _ in range(2):
            text[rng.randrange(len(text))] = rng.choice([*'<>()[]{}|*+/\\";= \n', "", '"</s>"'])
        try:
            check_histories(Grammar.from_jsgf("".join(text)).language_model, normalised=False)
        except AsrkitError:
            refused += 1
    assert 0 < refused < 300


def test_tags_after_a_recursion_come_in_the_order_in_which_their_items_end():
    grammar = Grammar.from_jsgf(
        "public <s> = <x> {x} e {e}; <x> = a {a} | b <y> {b}; <y> = c <y> {c} | (d <x> {d}) {D};"
    )
    assert grammar.tags("ae") == ("a", "x", "e")
    assert grammar.tags("bccdbdae") == ("a", "d", "D", "b", "d", "D", "c", "c", "b", "x", "e")


def test_jsgf_tokens_are_kept_as_written():
    grammar = Grammar.from_jsgf("""public <x> = a. | a | 'em | ka:t | 9:05 | $5 | "C++" | "on:1" | "Dr. Who";""")
    words = {"a.", "a", "'em", "ka:t", "9:05", "$5", "C++", "on:1", "Dr.", "Who"}
    assert set(grammar.language_model.words[3:]) == words


def test_a_range_is_a_choice_among_its_numbers():
    grammar = Grammar.from_jsgf("public <x> = wait (1..120) {n} | -10..10,10;")
    assert [probability(grammar, f"wait {n}") for n in range(122)] == pytest.approx([0, *[1 / 240] * 120, 0], rel=1e-4)
    assert [probability(grammar, n) for n in ("-10", "0", "10", "5")] == pytest.approx([1 / 6] * 3 + [0])
    assert Grammar.from_phrases(["wait (1..3)."]).language_model.words[3:] == ("wait", "1", "2", "3")


@pytest.mark.parametrize(
    ("declared", "codec", "word"),
    [
        ("ISO8859-1", "latin-1", "café"),
        ("ISO8859-1", "utf-8", "café"),
        ("ISO8859-5", "iso8859-5", "да"),
        ("SJIS", "shift_jis", "はい"),
        ("JIS", "iso2022_jp", "はい"),
    ],
)
def test_the_header_names_the_encoding(tmp_path, declared, codec, word):
    (tmp_path / "g.jsgf").write_text(f"#JSGF V1.0 {declared};\npublic <x> = {word};", codec)
    assert read_grammar(tmp_path / "g.jsgf").language_model.words[3:] == (word,)


def test_a_json_list_of_phrases(tmp_path):
    (tmp_path / "g.json").write_text('["go left",\n "caf\\u00e9", "[unk]"]')
    grammar = read_grammar(tmp_path / "g.json")
    assert [probability(grammar, phrase) for phrase in ("go left", "café", "unk")] == pytest.approx([0.5, 0.5, 0])
