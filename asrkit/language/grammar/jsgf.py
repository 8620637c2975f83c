"""A parser for the JSpeech Grammar Format (JSGF), as the W3C Note of 5 June 2000 defines it."""

import re
import unicodedata
from collections.abc import Container, Iterable, Iterator
from dataclasses import replace
from functools import cache
from math import inf, log

from lark import Lark, Token, Transformer, UnexpectedInput, v_args

from asrkit.language.grammar.expansions import (
    MAX_DEPTH,
    NULL,
    SPECIAL_RULES,
    TOO_DEEP,
    VOID,
    Choice,
    Expansion,
    GrammarError,
    Reference,
    Repeat,
    Series,
    Tagged,
)
from asrkit.language.grammar.tokens import expansion_of

MAX_CHARACTERS = 2_000_000

_SYNTAX = r"""
start: _HEADER? ["grammar" WORD ";"] (rule | imported)*
imported: "import" NAME ";"
rule: [PUBLIC] NAME "=" choice ";"
choice: option ("|" option)*
option: [WEIGHT] item+
?item: (WORD | QUOTED) -> words
    | NAME -> reference
    | "(" choice ")"
    | "[" choice "]" -> optional
    | item "*" -> star
    | item "+" -> plus
    | item TAG -> tagged

PUBLIC: "public"
_HEADER: /#JSGF[^;\n]*;?/i
NAME: /<[^<>\s]+>/
WEIGHT: /\/[^\/*\n]+\//
TAG: /\{(?:[^}\\]|\\.)*+\}/s
QUOTED: /"(?:[^"\\\n]|\\.)*+"/
WORD: /[^\s;=|*+<>()\[\]{}\/"]+/
%ignore /\s+|\/\/[^\n]*|\/\*.*?\*\//s
"""
# Slots, converters and substitutions, as SRGS and Rhasspy write them. A colon may also be part of a time, or mark a
# long vowel.
_OTHER_DIALECT = re.compile(
    r"^[$@!][^\W\d]|\w![^\W\d]|^:|(?i:[b-df-hj-np-tv-xz]:\w|[a-z]{3}:[a-z_]{3}|[a-z]:\d|\d:[a-z])"
)

Option = tuple[Token | None, Expansion]
Rule = tuple[bool, Reference, Expansion]


def parse_jsgf(text: str, listed: Container[str] = ()) -> tuple[Expansion, dict[str, Expansion]]:
    """Return the choice among the public rules, and every rule by its name. The `listed` ones may be left undefined."""
    if len(text) > MAX_CHARACTERS:
        raise GrammarError(f"The grammar is longer than {MAX_CHARACTERS:,} characters.")
    grammar_name, *definitions = _parse(text)
    rules, public = dict(SPECIAL_RULES), []
    for is_public, rule, expansion in definitions:
        if rule.name in rules:
            raise GrammarError(f"<{rule.name}> is defined already.", rule.line)
        rules[rule.name] = expansion
        if is_public:
            public.append(replace(rule, is_intent=True))
    qualifiers = (grammar_name, grammar_name.rpartition(".")[2]) if grammar_name else ()
    for reference in _references(rules.values()):
        qualifier, _, name = reference.name.rpartition(".")
        if name in listed and qualifier in ("", *qualifiers):
            rules.setdefault(name, VOID)
        if qualifier in qualifiers and name in rules:
            rules.setdefault(reference.name, Reference(name, reference.line))
        if reference.name not in rules:
            raise GrammarError(f"There is no rule <{reference.name[:80]}>, and no list of that name.", reference.line)
    if not public:
        raise GrammarError("No rule is public. Write public before the rules that may be spoken.")
    return Choice.evenly(*public), rules


def _parse(text: str) -> list:
    try:
        parser = _parser().parse_interactive(text)
        _limit_nesting(parser.iter_parse())
        return parser.resume_parse().children
    except UnexpectedInput as error:
        if getattr(error, "token", None) == "":
            raise GrammarError("The grammar ends within a rule. Is a ; or a bracket missing?", error.line) from None
        found = text[error.pos_in_stream :].split(maxsplit=1)[0][:40]
        hint = " Does the rule before it lack its ;?" if found.startswith("=") else ""
        raise GrammarError(f"There is an unexpected {found!r} at column {error.column}.{hint}", error.line) from None


def _limit_nesting(tokens: Iterable[Token]) -> None:
    """Refuse deep nesting during the parse, since a file of only brackets or operators is slow to finish."""
    brackets = operators = 0
    for token in tokens:
        brackets += (token in ("(", "[")) - (token in (")", "]"))
        operators = operators + 1 if token.type in ("STAR", "PLUS", "TAG") else 0
        if max(brackets, operators) > MAX_DEPTH:
            raise GrammarError(TOO_DEEP, token.line)


def _references(expansions: Iterable[Expansion]) -> Iterator[Reference]:
    """Yield every reference within the expansions."""
    waiting = list(expansions)[::-1]
    while waiting:
        match waiting.pop():
            case Series(parts):
                waiting += parts
            case Choice(options):
                waiting += (option for _, option in options)
            case Repeat(part) | Tagged(part):
                waiting.append(part)
            case Reference() as reference:
                yield reference


@cache
def _parser() -> Lark:
    return Lark(_SYNTAX, parser="lalr", transformer=_Builder())


@v_args(inline=True)
class _Builder(Transformer):
    """Builds expansions as the text is parsed. Lark calls the method that is named after each construct."""

    def imported(self, name: Token) -> None:
        raise GrammarError(f"Imports are not supported. Copy the rules of {name[:80]} into this file.", name.line)

    def rule(self, public: Token | None, name: Token, expansion: Expansion) -> Rule:
        return public is not None, self.reference(name), expansion

    def choice(self, *options: Option) -> Expansion:
        written = [weight for weight, _ in options if weight is not None]
        if not written:
            return options[0][1] if len(options) == 1 else Choice.evenly(*(option for _, option in options))
        if len(written) < len(options):
            raise GrammarError("Give a weight to every alternative or to none.", written[0].line)
        weights = list(map(_weight, written))
        if not 0 < (total := sum(weights)) < inf:
            raise GrammarError("The weights must add up to a finite number above 0.", written[0].line)
        pairs = zip(weights, options, strict=True)
        return Choice(tuple((log(total) - log(weight), option) for weight, (_, option) in pairs if weight))

    def option(self, weight: Token | None, *items: Expansion) -> Option:
        return weight, _series(items)

    def words(self, token: Token) -> Expansion:
        if token.type == "WORD" and _OTHER_DIALECT.search(token):
            message = f"{token[:40]} is the syntax of another grammar format, such as a $slot or a word:substitution."
            raise GrammarError(
                f"{message} Use a <rule> or a {{tag}} or, if it is a word, put it in quotes.", token.line
            )
        # Word processors turn straight quotes into curly ones.
        text = _unescaped(token) if token.type == "QUOTED" else token.strip("“”„")
        words = unicodedata.normalize("NFC", text).split()
        return _series(tuple(expansion_of(word, token.line) for word in words))

    def reference(self, name: Token) -> Reference:
        return Reference(name[1:-1], name.line)

    def optional(self, expansion: Expansion) -> Expansion:
        return Choice.evenly(expansion, NULL)

    def star(self, item: Expansion) -> Expansion:
        return self.optional(Repeat(item))

    def plus(self, item: Expansion) -> Expansion:
        return Repeat(item)

    def tagged(self, item: Expansion, tag: Token) -> Expansion:
        return Tagged(item, _unescaped(tag).strip())


def _series(items: tuple[Expansion, ...]) -> Expansion:
    return items[0] if len(items) == 1 else Series(items)


def _unescaped(token: Token) -> str:
    """Return what stands within quotes or braces, where a backslash protects the closing mark or a backslash."""
    return re.sub(rf"\\([\\{token[-1]}])", r"\1", token[1:-1])


def _weight(token: Token) -> float:
    if not re.fullmatch(r"\s*+(\d++\.?\d*+|\.\d++)(e[-+]?\d++)?[fd]?\s*", token[1:-1], re.IGNORECASE):
        raise GrammarError(f"{token[:40]} is not a weight such as /2/ or /0.5/.", token.line)
    return float(token[1:-1].strip().rstrip("fFdD"))
