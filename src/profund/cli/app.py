"""The commands, and what becomes of errors."""

import atexit
import gc
import logging
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated

import typer

from profund.cli import learning, libraries, predicting, searching, upkeep
from profund.errors import ProfundError, UsageError

BAD_DATA, BAD_USAGE, INTERRUPTED = 1, 2, 130

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (
    predicting.predict,
    learning.train,
    learning.evaluate,
    searching.domains,
    searching.search,
    searching.features,
    learning.reduce,
    learning.split,
    upkeep.example,
    upkeep.cache,
):
    app.command()(command)
app.add_typer(libraries.app, name="library")


@app.callback(invoke_without_command=True)
def _root(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
    debug: Annotated[bool, typer.Option("--debug", help="Show a traceback on error.")] = False,
) -> None:
    """Protein function and membrane type from sequence, with probabilities and evidence.

    Try: profund example | profund predict -
    """
    if version:
        from profund import __version__

        typer.echo(f"profund {__version__}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        typer.echo(context.get_help(), err=True)
        raise typer.Exit(BAD_USAGE)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit code."""
    if arguments is None:
        atexit.register(gc.freeze)  # or the exit spends a third of a second sweeping the imports
    given = list(sys.argv[1:] if arguments is None else arguments)
    try:
        with _messages(), _stopping_cleanly():
            rest = [argument for argument in given if argument != "--debug"]
            code = app(rest, prog_name="profund", standalone_mode=False)
            sys.stdout.flush()
            return code or 0
    except (KeyboardInterrupt, typer.Abort):
        return INTERRUPTED
    except (BrokenPipeError, SystemExit) as stop:
        # A reader such as `head` has seen enough, which Typer and Rich turn into a failure.
        if isinstance(stop, SystemExit) and not isinstance(stop.__context__, BrokenPipeError):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # for the flush at exit
        return 0
    except Exception as error:
        if "--debug" in given:
            raise
        message, code = _describe(error)
        print("profund: error:", *message.split("\n"), file=sys.stderr)
        return code


def _describe(error: Exception) -> tuple[str, int]:
    match error:
        case typer.TyperException():
            return f"{error.format_message()} (see --help)", BAD_USAGE
        case UsageError():
            return str(error), BAD_USAGE
        case ProfundError() | OSError():
            return str(error), BAD_DATA
        case MemoryError():
            return "out of memory", BAD_DATA
    return f"unexpected {type(error).__name__}: {error} (--debug shows where)", BAD_DATA


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        kind = "warning: " if record.levelno >= logging.WARNING else ""
        print(f"profund: {kind}{record.getMessage()}", file=sys.stderr)  # a bar may replace stderr


@contextmanager
def _messages() -> Iterator[None]:
    logger, handler = logging.getLogger("profund"), _Messages()
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


@contextmanager
def _stopping_cleanly() -> Iterator[None]:
    """A scheduler's SIGTERM removes unfinished files, as Ctrl-C does."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)
