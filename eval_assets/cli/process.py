"""How the command's process starts and ends. It imports little, so that Ctrl-C is in hand from the first moment."""

import gc
import io
import signal
import sys

from eval_assets.interrupts import STOP_SIGNALS, interruptible

_INTERRUPTED = 130


def main() -> None:
    # A run makes millions of small objects and few cycles. At the default threshold a sixth of it is collection.
    gc.set_threshold(200_000, 20, 100)
    code: int | str | None = None
    try:
        with interruptible():
            from eval_assets.cli.main import app

            app(prog_name="eval-assets")
    except SystemExit as ending:
        code = ending.code
    except KeyboardInterrupt:
        code = _INTERRUPTED
    finally:
        for number in STOP_SIGNALS:  # nothing is left to tidy
            signal.signal(number, signal.SIG_DFL)
        gc.freeze()
    if code == _INTERRUPTED:
        print("Interrupted. Finished calls are kept, and the same command carries on from them.", file=sys.stderr)
        sys.stderr = io.StringIO()  # tasks that were cut short complain as they are collected
    sys.exit(code)
