"""Made-up sentences of kinds that no source holds: digits, spelled words, amounts, times and telephone menus."""

import random
import re
from string import ascii_uppercase

from spoken_text import MONTHS

RULES = {
    "sentence": "<digits>|<digits>|<digits>|<letters>|<letters>|<fact>|<fact>|<menu>|<menu>|<menu>|<ask>|<ask>",
    "digit": "zero|oh|one|two|three|four|five|six|seven|eight|nine",
    "digits": "<digit>|<digit> <digits>|<digit> <digit> <digits>|<digit> <digit> <digit> <digits>",
    "letter": "|".join(ascii_uppercase),
    "letters": "<letter>|<letter> <letters>|<letter> <letter> <letters>|<letter> <letter> <digits>",
    "small": "|".join(map(str, range(1, 13))),
    "number": "|".join(map(str, range(100))),
    "minutes": "|".join(f"{minutes:02}" for minutes in range(60)),
    "day": "|".join(map(str, range(1, 29))),
    "month": "|".join(MONTHS),
    "weekday": "Monday|Tuesday|Wednesday|Thursday|Friday|Saturday|Sunday",
    "fact": "<number>|<small><minutes>|$<number>.<minutes>|<small>:<minutes> am|<small>:<minutes> pm|<weekday>"
    "|<month> <day>|<weekday> <month> <day>|<month> <day>, 20<minutes>|my <code> is <digits>",
    "code": "number|phone number|account number|card number|order number|zip code|pin|password|extension",
    "key": "one|one|two|two|three|four|five|six|seven|eight|nine|zero|star|pound|the star key|the pound key",
    "topic": "sales|billing|support|customer service|reservations|opening hours|all other questions|more information",
    "action": "<verb> your <thing>|<verb> your <thing>|<verb> this <thing>|continue|go back|start over|confirm"
    "|speak to an agent|speak to an operator",
    "verb": "check|change|cancel|repeat|save|delete|hear|review|send",
    "thing": "order|balance|booking|appointment|address|payment|message|call|selection",
    "press": "press|press|press|please press|dial|say",
    "menu": "for <topic> <press> <key>|<press> <key> for <topic>|to <action> <press> <key>|<press> <key> to <action>",
    "ask": "please enter your <code>|enter your <code> and press <key>|please say your <code>|please hold"
    "|your <code> is <digits>|your <thing> has been <done>|thank you for calling|please try again",
    "done": "saved|changed|canceled|deleted|sent|received|confirmed",
}


def sentences(count=30_000):
    """Draw sentences from the rules, the same ones each time."""
    rng = random.Random(0)

    def expand(name):
        return re.sub(r"<(\w+)>", lambda match: expand(match[1]), rng.choice(RULES[name].split("|")))

    return (expand("sentence") for _ in range(count))
