"""Shows the progress of a tuning in a terminal, a notebook or a log."""

import html
import shutil
import sys
from typing import Any

from warptune._native import Progress

_BAR_WIDTH = 20


def _fraction(progress: Progress) -> float:
    total_s = progress.elapsed_s + progress.left_s
    return float(progress.elapsed_s / total_s) if progress.left_s >= 0 and total_s > 0 else 0.0


def _figures(progress: Progress) -> str:
    best = f", best {progress.best_us:.4g} us" if progress.best_us else ""
    return f"{progress.evaluated} candidates, {progress.elapsed_s:.0f} s{best}"


class Display:
    """Shows nothing. It is the base of the others."""

    def update(self, progress: Progress) -> None:
        pass

    def print(self, text: str) -> None:
        pass

    def close(self) -> None:
        pass


class _Log(Display):
    def __init__(self, title: str) -> None:
        self.print(f"tuning {title}")

    def print(self, text: str) -> None:
        print(f"warptune: {text}", file=sys.stderr, flush=True)


class _Terminal(_Log):
    def __init__(self, title: str) -> None:
        self._title = title

    def update(self, progress: Progress) -> None:
        bar = ("#" * round(_BAR_WIDTH * _fraction(progress))).ljust(_BAR_WIDTH, ".")
        line = f"[{bar}] {_figures(progress)}: {self._title}"[: shutil.get_terminal_size().columns - 1]
        print(f"\r{line}\x1b[K", end="", file=sys.stderr, flush=True)

    def print(self, text: str) -> None:
        self.close()
        super().print(text)

    def close(self) -> None:
        print("\r\x1b[K", end="", file=sys.stderr, flush=True)


class _Notebook(Display):
    def __init__(self, title: str, ipython_display: Any) -> None:
        self._title, self._html = html.escape(title), ipython_display.HTML
        self._output = ipython_display.display(
            self._html(f"<progress></progress> {self._title}"), display_id=True
        )

    def update(self, progress: Progress) -> None:
        bar = f'<progress value="{_fraction(progress):.3f}"></progress>'
        self._output.update(self._html(f"{bar} {self._title}: {_figures(progress)}"))

    def print(self, text: str) -> None:
        print(f"warptune: {text}", flush=True)

    def close(self) -> None:
        self._output.update(self._html(""))


def display_for(title: str) -> Display:
    shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
    if hasattr(shell, "kernel"):
        return _Notebook(title, sys.modules["IPython.display"])
    return _Terminal(title) if sys.stderr is not None and sys.stderr.isatty() else _Log(title)
