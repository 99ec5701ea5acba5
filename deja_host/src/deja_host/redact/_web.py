"""Secrets in HTTP headers and in URLs."""

import base64
import binascii
import re

from deja_hookspecs import RedactRule

from ._syntax import QUOTE, START, filler, hex_filler
from ._values import SAMPLE, is_code, is_placeholder, is_token, is_unlike_a_word, name_before, words

_TOKEN = r"[\w.~+/:|%-]{6,}=*"
_COOKIE = r"""[\w.%-]+=(?:"[^\s";]*"|[^\s"';\\]*)"""


def _is_token(value: str, before: str, after: str) -> bool:
    return is_token(value) and not is_code(value + after[:1].strip())


def _is_authorization(value: str, before: str, after: str) -> bool:
    if is_placeholder(value) or is_code(value + after[:1].strip()) or after.startswith(("...", "…")):
        return False
    if value.endswith("=") and (after[:1].isalnum() or (after.startswith(('"', "<")) and len(value) < 20)):
        return _is_login(value, before, after)  # or else the name of a parameter, as in `username="ann"`
    return is_unlike_a_word(value) or _is_login(value, before, after)


def _is_login(value: str, before: str, after: str) -> bool:
    try:
        login = base64.b64decode(value[:SAMPLE] + "==").decode()
    except binascii.Error, UnicodeError:
        return False
    return ":" in login and login.isprintable()


def _is_cookie(value: str, before: str, after: str) -> bool:
    return name_before(before).lower() not in ("domain", "path", "expires") and is_token(value)


def _is_url_password(value: str, before: str, after: str) -> bool:
    is_port = re.match(r"\d{1,5}[/?]", value)
    return not is_port and not is_placeholder(value) and words(value) not in (["p"], ["x"])


def _is_webhook(value: str, before: str, after: str) -> bool:
    return is_token(value.replace("/", ""))


RULES = [
    RedactRule(
        "bearer-token",
        rf"(?i:authorization){QUOTE}?\]?[ \t]*(?:[:,]|=>?)[ \t]*\[?{QUOTE}?"
        rf"(?:[A-Za-z][\w-]*[ ]+)?(?P<secret>{_TOKEN})",
        masks=(f"Authorization: Token {hex_filler(40)}", f'"authorization": "{filler(20)}"'),
        spares=(
            "Authorization: Bearer $TOKEN",
            "authorization: required for writes",
            "Authorization: AWS4-HMAC-SHA256 Credential",
        ),
        confirm=_is_authorization,
    ),
    RedactRule(
        "bearer-token",
        rf"(?i:bearer)(?: +|%20)(?P<secret>{_TOKEN})",
        masks=(f"send Bearer {filler(24)} with it",),
        spares=("Bearer authentication", "Bearer YOUR_ACCESS_TOKEN"),
        confirm=_is_token,
    ),
    RedactRule(
        "bearer-token",
        r"(?:Basic|BASIC) (?P<secret>[A-Za-z0-9+/]{8,}=*)",
        masks=("Basic " + base64.b64encode(b"ann:" + b"tulip").decode(),),
        spares=("Basic Configuration",),
        confirm=_is_login,
    ),
    RedactRule(
        "cookie",
        r"""="?(?P<secret>[^\s"';\\]{8,})""",
        within=rf"(?:(?i:cookies?){QUOTE}?\]?[ \t]*[:=,][ \t]*\[?|--cookie[ =]| -b )"
        rf"{QUOTE}?{_COOKIE}(?:; ?{_COOKIE})*",
        masks=(f"Cookie: lang=en; sid={filler(26)}", f"curl -b 'sid={hex_filler(32)}'"),
        spares=("Set-Cookie: theme=solarized; Domain=app123.example.com",),
        confirm=_is_cookie,
    ),
    RedactRule(
        "url-credentials",
        # A password may hold "@" or "/", so it runs to the last "@" before the path, or else to the first.
        r""":(?://|\\/\\/)[^\s:/"'`<>\[]*:(?:(?P<secret>[^\s/"'`]+)|(?P<secret2>[^\s@"'`<>,]+))@[\w\[$<{/]""",
        masks=("postgres://app:" + "tulip@db/shop", "redis://:" + "a@b9@cache", "amqp://app:" + "a/b9@mq"),
        spares=(
            "http://localhost:5173/@vite/client",
            "postgres://user:${PASSWORD}@db",
            "ftp://user:pass@host",
        ),
        confirm=_is_url_password,
    ),
    RedactRule(
        "url-credentials",
        r"://(?P<secret>[\w-]{16,})(?::|:x-oauth-basic)?@\w",
        masks=(f"https://{hex_filler(40)}@git.example.com",),
        spares=("ssh://continuous-delivery@git.example.com",),
        confirm=_is_token,
    ),
    RedactRule(
        "url-credentials",
        r""":(?P<secret>[^\s:"'`]+)@(?:tcp|unix)\(|jdbc:oracle:\w+:\w+/(?P<secret2>[^\s@]+)@""",
        masks=("app:" + "tulip@tcp(db:3306)/shop",),
        spares=("%s:%s@tcp(%s)/%s",),
        confirm=_is_url_password,
    ),
    RedactRule(
        "credential",
        r"(?:[?&]|&amp;|\\u0026)(?i:(?:x-\w+-)?signature|sig|key|code|hmac|jwt|ticket|sas)"
        r"=(?P<secret>[\w%+/.~-]{16,}=*)",
        masks=(f"https://a.example.com/f?se=2026&sig={filler(40)}%3D",),
        spares=("https://a.example.com/f?key=preferred_language",),
        confirm=_is_token,
    ),
    RedactRule(
        "webhook",
        rf"{START}(?:hooks\.slack\.com/(?:services|workflows|triggers)"
        r"|discord(?:app)?\.com/api/(?:v\d+/)?webhooks"
        r"|(?:webhook|outlook)\.office(?:365)?\.com/webhook(?:b2)?|hooks\.zapier\.com/hooks/catch"
        r"|open\.(?:feishu\.cn|larksuite\.com)/open-apis/bot/v2/hook|maker\.ifttt\.com/trigger)"
        r"/(?P<secret>[\w@/-]{12,})|api\.telegram\.org/(?:file/)?bot(?P<secret2>\d+:[\w-]+)",
        masks=("https://hooks.slack.com/" + f"services/T0{filler(8)}/B0{filler(8)}/{filler(24)}",),
        spares=("https://hooks.slack.com/" + "services/YOUR/WEBHOOK/URL",),
        confirm=_is_webhook,
    ),
]
