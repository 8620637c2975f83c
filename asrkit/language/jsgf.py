"""The JSpeech Grammar Format (W3C Note of 5 June 2000)."""

import re
from functools import cache
from math import inf, log

from lark import Lark, Token, Transformer, UnexpectedInput, v_args

from asrkit.language.expansions import NULL, VOID, Choice, Expansion, GrammarError, Reference, Repeat, Series, Tag
from asrkit.language.sentences import written_words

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
TAG: /\{(?:[^}\\]|\\.)*\}/s
QUOTED: /"(?:[^"\\\n]|\\.)*"/
WORD: /[^\s;=|*+<>()\[\]{}\/"]+/
%ignore /\s+|\/\/[^\n]*|\/\*.*?\*\//s
"""
_SPECIAL_RULES: dict[str, Expansion] = {"NULL": NULL, "VOID": VOID}

Option = tuple[Token | None, Expansion]
Rule = tuple[bool, Reference, Expansion]


def parse_jsgf(text: str) -> tuple[Expansion, dict[str, Expansion]]:
    """The choice among the public rules, and every rule by its name."""
    if len(text) > MAX_CHARACTERS:
        raise GrammarError(f"the grammar is longer than {MAX_CHARACTERS:,} characters")
    grammar_name, *definitions = _parse(text)
    rules, public = dict(_SPECIAL_RULES), []
    for is_public, rule, expansion in definitions:
        if rule.name in rules:
            raise GrammarError(f"<{rule.name}> is defined already", rule.line)
        rules[rule.name] = expansion
        if is_public:
            public.append(rule)
    if grammar_name:  # a rule also goes by its qualified and its fully qualified name
        prefixes = grammar_name, grammar_name.rpartition(".")[2]
        rules = {f"{p}.{rule.name}": rule for p in prefixes for _, rule, _ in definitions} | rules
    _check_references(rules)
    if not public:
        raise GrammarError("no rule is public; write public before the rules that may be spoken")
    return Choice.evenly(*public), rules


def _parse(text: str) -> list:
    try:
        return _parser().parse(text).children
    except UnexpectedInput as error:
        if getattr(error, "token", None) == "":
            raise GrammarError("the grammar ends within a rule; is a ; or a bracket missing?", error.line) from None
        found = text[error.pos_in_stream :].split(maxsplit=1)[0][:40]
        hint = "; does the rule before it lack its ;?" if found.startswith("=") else ""
        raise GrammarError(f"unexpected {found!r} at column {error.column}{hint}", error.line) from None


def _check_references(rules: dict[str, Expansion]) -> None:
    waiting = list(reversed(rules.values()))
    while waiting:
        match waiting.pop():
            case Series(parts):
                waiting += parts
            case Choice(options):
                waiting += (option for _, option in options)
            case Repeat(part):
                waiting.append(part)
            case Reference(name, line) if name not in rules:
                raise GrammarError(f"there is no rule <{name[:80]}>", line)


@cache
def _parser() -> Lark:
    return Lark(_SYNTAX, parser="lalr", transformer=_Builder())


@v_args(inline=True)
class _Builder(Transformer):
    """Lark calls the method of each construct's name."""

    def imported(self, name: Token) -> None:
        raise GrammarError(f"cannot import {name[:80]}; copy the rules into this file", name.line)

    def rule(self, public: Token | None, name: Token, expansion: Expansion) -> Rule:
        return public is not None, self.reference(name), expansion

    def choice(self, *options: Option) -> Expansion:
        written = [weight for weight, _ in options if weight is not None]
        if not written:
            return options[0][1] if len(options) == 1 else Choice.evenly(*(option for _, option in options))
        if len(written) < len(options):
            raise GrammarError("give a weight to every alternative or to none", written[0].line)
        weights = list(map(_weight, written))
        if not 0 < (total := sum(weights)) < inf:
            raise GrammarError("the weights must add up to a finite number above 0", written[0].line)
        pairs = zip(weights, options, strict=True)
        return Choice(tuple((log(total) - log(weight), option) for weight, (_, option) in pairs if weight))

    def option(self, weight: Token | None, *items: Expansion) -> Option:
        return weight, _series(items)

    def words(self, token: Token) -> Expansion:
        return _series(tuple(written_words(_unescaped(token) if token.type == "QUOTED" else str(token))))

    def reference(self, name: Token) -> Reference:
        return Reference(name[1:-1], name.line)

    def optional(self, expansion: Expansion) -> Expansion:
        return Choice.evenly(expansion, NULL)

    def star(self, item: Expansion) -> Expansion:
        return self.optional(Repeat(item))

    def plus(self, item: Expansion) -> Expansion:
        return Repeat(item)

    def tagged(self, item: Expansion, tag: Token) -> Expansion:
        return Series((item, Tag(_unescaped(tag).strip())))


def _series(items: tuple[Expansion, ...]) -> Expansion:
    return items[0] if len(items) == 1 else Series(items)


def _unescaped(token: Token) -> str:
    """What stands within quotes or braces, where a backslash protects the closing mark or a backslash."""
    return re.sub(rf"\\([\\{token[-1]}])", r"\1", token[1:-1])


def _weight(token: Token) -> float:
    if not re.fullmatch(r"\s*+(\d++\.?\d*+|\.\d++)(e[-+]?\d++)?[fd]?\s*", token[1:-1], re.IGNORECASE):
        raise GrammarError(f"{token[:40]} is not a weight such as /2/ or /0.5/", token.line)
    return float(token[1:-1].strip().rstrip("fFdD"))
