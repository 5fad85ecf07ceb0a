"""The mirdx command. It imports what a job needs only once the job is known, so that --help is instant."""

import argparse
import io
import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from . import __version__
from .errors import InputError, require


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See {self.prog} --help.\n")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="mirdx",
        description="From miRNA measurements to a diagnostic test. For research use only.",
    )
    parser.add_argument("--version", action="version", version=f"mirdx {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str) -> Any:
        """Options that are not given are left out, so the defaults are the library's."""
        return commands.add_parser(
            name, help=purpose, description=purpose, argument_default=argparse.SUPPRESS
        ).add_argument

    read = command("read", "Print the wells of qPCR exports as one CSV table.")
    qc = command("qc", "Check replicates, controls and plates.")
    train = command("train", "Train and lock a test on labelled plates.")
    diagnose = command("diagnose", "Call new samples with a locked test.")
    discover = command("discover", "Choose a small panel from an expression matrix.")
    validate = command("validate", "Score an external cohort with a locked panel.")
    plan = command("plan", "How many subjects a validation study needs.")
    init = command("init", "Lay out the notebooks and simulated examples in a folder.")
    run = command(
        "run", "Run notebooks with papermill, saving their figures and tables."
    )

    diagnose("model", help="model.json, from train")
    validate("panel", help="panel.json, from discover")
    validate("matrix", help="the external cohort")
    discover(
        "matrices",
        nargs="+",
        metavar="MATRIX",
        help="samples in rows or columns; several studies are merged",
    )
    for add in (read, qc, train, diagnose):
        add(
            "files",
            nargs="+",
            metavar="FILE",
            help="instrument exports, tables, or a folder of them",
        )
        add(
            "--plate-map",
            metavar="FILE",
            help="sample and assay names, for exports that have none",
        )
        for field in ("sample", "assay", "cq"):
            add(
                f"--{field}-column",
                metavar="NAME",
                help=f"the {field} column, if it is not recognised",
            )
    for add in (read, qc, train, diagnose, validate):
        add(
            "--alias",
            action="append",
            metavar="OLD=NEW",
            help="rename an assay; may be repeated",
        )
    for add in (qc, train, diagnose, discover, validate):
        add("--out", required=True, metavar="DIR", help="the folder for the results")
        add(
            "--labels",
            metavar="SHEET",
            action="append" if add in (discover, validate) else "store",
            help="a sample sheet",
        )
        add(
            "--label-column",
            metavar="NAME",
            help="the column of diagnoses, if it is not recognised",
        )
    for add in (train, discover, validate):
        add(
            "--target",
            required=add is not validate,
            metavar="CLASS[,CLASS]",
            help="the labels to detect",
        )
        add(
            "--versus",
            metavar="CLASS[,CLASS]",
            help="the labels to tell them from (default: the only other one)",
        )
    for add in (qc, train):
        add(
            "--alpha",
            type=float,
            help="the share of good replicate groups that are flagged (default 0.0025)",
        )
    for add in (train, diagnose):
        add(
            "--prevalence",
            type=float,
            help="the target class's share of those tested, such as 0.1 (default: even odds)",
        )
    train("--ignore", metavar="CLASS[,CLASS]", help="labels to leave out")
    train(
        "--score",
        metavar="EXPR",
        help='such as "miR-21 - (U6 + RNU44)/2" (default: learned)',
    )
    train(
        "--panel",
        metavar="FILE",
        help="take the assays and starting weights from panel.json",
    )
    for add in (discover, validate):
        add(
            "--scale",
            help="counts (also TPM and CPM), intensity, log or cq (default: recognised)",
        )
        add(
            "--batch",
            metavar="COLUMN",
            help="compare within these batches (default: a column called batch)",
        )
        add(
            "--group",
            metavar="COLUMN",
            help="the person each sample is from (default: a patient column with repeats)",
        )
    discover(
        "--covariates",
        metavar="COLUMN[,COLUMN]",
        help="does the panel follow these, and add to them?",
    )
    discover(
        "--panel-size",
        type=int,
        metavar="K",
        help="assays in the panel, all counted (default 5)",
    )
    discover(
        "--require",
        dest="require_assays",
        metavar="ASSAY[,ASSAY]",
        help="assays that the panel must hold",
    )
    discover("--exclude", metavar="ASSAY[,ASSAY]", help="features to leave out")
    discover(
        "--selectors",
        metavar="NAMES",
        help="default pearson,rfe,lasso,pearson+rfe,pearson+lasso; none for the panel alone",
    )
    discover("--models", metavar="NAMES", help="default logistic,svm,network,boosting")
    for name, default in (
        ("folds", 5),
        ("repeats", 4),
        ("permutations", 199),
        ("seed", 0),
        ("jobs", "all cores"),
    ):
        discover(f"--{name}", type=int, metavar="N", help=f"default {default}")
    discover(
        "--scheduler", metavar="ADDRESS", help="send the work to this Dask scheduler"
    )
    for name, usual in (("auc", 0.85), ("sensitivity", 0.8), ("specificity", 0.8)):
        plan(f"--{name}", type=float, help=f"the expected value (default {usual})")
    plan(
        "--margin",
        type=float,
        help="half the width of the wanted 95 %% interval (default 0.05)",
    )
    plan(
        "--prevalence",
        type=float,
        help="the target class's share of the recruits (default 0.5)",
    )
    init("folder", metavar="DIR")
    run(
        "names",
        nargs="*",
        default=[],
        metavar="PREFIX",
        help="the start of the notebooks' names, such as 1 or 21 (default: all)",
    )
    run(
        "-p",
        "--parameter",
        dest="parameters",
        action="append",
        metavar="NAME=VALUE",
        help="may be repeated; needs --out",
    )
    run(
        "--out",
        metavar="DIR",
        help="write here, and leave notebooks/ and figures/ as they are",
    )
    return parser


def _pairs(items: Sequence[str], flag: str) -> dict[str, str]:
    pairs = [item.partition("=") for item in items]
    require(
        all(name.strip() and value.strip() for name, _, value in pairs),
        f"Write {flag} as NAME=VALUE.",
    )
    return {name.strip(): value.strip() for name, _, value in pairs}


def _init(folder: str) -> None:
    from .datasets import EXAMPLES, ROOT

    sources = {
        Path(folder, "notebooks", path.name): path
        for path in (ROOT / "notebooks").glob("*.ipynb")
    }
    sources |= {
        Path(folder, "examples", path.name): path for path in EXAMPLES.iterdir()
    }
    for target, source in sources.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        if not target.exists():
            shutil.copyfile(source, target)
    print(
        f"Notebooks and simulated examples are in {folder}; files already there were kept. Next: cd there, and run "
        "jupyter lab."
    )


def _dispatch(command: str, options: dict[str, Any]) -> None:
    if "alias" in options:
        options["aliases"] = _pairs(options.pop("alias"), "--alias")
    if "files" in options:
        fields = [
            field
            for field in ("sample", "assay", "cq", "label")
            if f"{field}_column" in options
        ]
        options["columns"] = {field: options.pop(f"{field}_column") for field in fields}
    if command == "init":
        _init(**options)
    elif command == "run":
        from .runner import run_notebooks

        run_notebooks(
            options["names"],
            _pairs(options.get("parameters", []), "a parameter"),
            options.get("out"),
        )
    elif command == "plan":
        from .stats import subjects_needed

        print(subjects_needed(**options).to_string())
    elif command == "read":
        from .io import read_plates
        from .io.output import to_csv

        sys.stdout.write(
            to_csv(read_plates(**options).rename(columns={"control": "control_type"}))
        )
    else:
        from . import report, workflows
        from .io.output import check_folder

        out = options.pop("out")
        check_folder(out, ["report.html"], [])
        page = report.save(getattr(workflows, command)(**options), out)
        print(
            *["SIMULATED DATA"] * page.simulated,
            *page.verdict,
            *page.warnings,
            f"Report: {Path(out, 'report.html')}",
            sep="\n",
        )


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. A failure is one line on standard error, and a non-zero status."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    if "--score" in words[:-1]:  # a score may start with a minus sign
        at = words.index("--score")
        words[at : at + 2] = ["=".join(words[at : at + 2])]
    options = vars(_parser().parse_args(words))
    os.environ.setdefault(
        "OPENBLAS_NUM_THREADS", "1"
    )  # the work is parallel over folds
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        _dispatch(options.pop("command"), options)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        print("mirdx: interrupted; earlier results are as they were.", file=sys.stderr)
        return 130
    except (InputError, OSError, MemoryError) as error:
        message = (
            "Out of memory. Use fewer --jobs, or a smaller input."
            if isinstance(error, MemoryError)
            else str(error)
        )
        print("mirdx:", " ".join(message.splitlines()), file=sys.stderr)
        return 1
    return 0
