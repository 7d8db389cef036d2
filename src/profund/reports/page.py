"""Filling a template, with its styles and scripts inlined."""

from base64 import b64encode
from collections.abc import Sequence
from functools import cache
from hashlib import sha256
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from profund import __version__
from profund.files.streams import FilePath, atomic_output

_MISSING = "–"


def write_page(
    path: FilePath, template: str, *, styles: Sequence[str], scripts: Sequence[str], **values: Any
) -> None:
    """`scripts` are joined into one module, the only code that the page's policy lets run."""
    script = _joined(scripts)
    page = _environment().get_template(template)
    parts = page.generate(
        version=__version__,
        style=_joined(["base.css", *styles]),
        script=script,
        script_hash=Markup(b64encode(sha256(script.encode()).digest()).decode()),
        **values,
    )
    with atomic_output(path) as stream:
        # A name taken from a path may hold lone surrogates.
        stream.writelines(part.encode(errors="replace") for part in parts)


def _joined(names: Sequence[str]) -> Markup:
    folder = files("profund.reports") / "static"
    return Markup("\n".join((folder / name).read_text("utf-8") for name in names))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("profund.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        thousands="{:,}".format, counted=_counted, percent=_percent, decimal=_decimal
    )
    return environment


def _counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or f'{one}s'}"


def _percent(rate: float | None, places: int = 1) -> str:
    return _MISSING if rate is None else f"{rate:.{places}%}"


def _decimal(value: float | None, places: int = 3) -> str:
    return _MISSING if value is None else f"{value:.{places}f}"
