"""The `jettopics` command. Each subcommand parses its arguments and calls one public function.

The library is imported inside the subcommands, so that `--help` starts at once.
"""

import atexit
import gc
import signal
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

app = typer.Typer(
    help="Tell quark jets from gluon jets without labels, in pp and PbPb collisions.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

Seed = Annotated[int, Option(min=0, help="Fixes every random number.")]
Workers = Annotated[int | None, Option(min=1, help="Processes to use; by default, one per core.")]
Figures = Annotated[
    bool, Option(help="Without figures, only results.json is written. redraw makes the rest.")
]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace a file that was made with other settings.")]
Window = Annotated[
    tuple[float, float] | None, Option(metavar="LOW HIGH", help="Jet pT window in GeV [80 100].")
]
Eta = Annotated[float | None, Option(metavar="MAX", help="Largest |η| of a jet [1].")]
Style = Annotated[
    Literal["cms", "alice", "atlas"] | None,
    Option(case_sensitive=False, help="An experiment's fonts and axes."),
]
Label = Annotated[
    str | None, Option(metavar="TEXT", help='An experiment\'s label, such as "CMS Preliminary".')
]
Settings = Annotated[
    list[str] | None,
    Option(
        "--set",
        metavar="KEY=VALUE",
        help="Any setting of a study file, as in selection.radius=0.3. Repeatable.",
    ),
]


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"jettopics {version('jettopics')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def _stated(selection: dict[str, Any]) -> dict[str, Any]:
    return {"selection": {name: value for name, value in selection.items() if value is not None}}


def _stage_settings(settings: list[str] | None, tables: dict[str, Any], **selection: Any) -> dict[str, Any]:
    """The models of `tables`, filled from `--set` and from the options for the selection."""
    from jettopics.analysis.study.validation import assignments, validated_tables

    return validated_tables(tables, assignments(settings or []), _stated(selection))


def _name_output(out: Path, figures: bool = True) -> None:
    from jettopics.analysis.runtime.folder import RESULTS, newest_report

    print(f"Open {newest_report(out)}" if figures else f"Wrote {out / RESULTS}")


@app.command()
def run(
    study: Annotated[
        str,
        Argument(
            help="A TOML file, an earlier results.json, or a preset: quick, paper, spectra, embedded or detector."
        ),
    ] = "quick",
    out: Annotated[Path, Option(metavar="DIR", help="The output folder.")] = Path("results"),
    jets: Annotated[int | None, Option(min=1, help="Selected jets per sample.")] = None,
    precision: Annotated[
        float | None,
        Option(metavar="ERROR", help="Or generate until no fraction or R_AA ratio has a larger error."),
    ] = None,
    process: Annotated[
        Literal["gamma-jet", "z-jet"] | None,
        Option(case_sensitive=False, help="The generated quark-rich sample."),
    ] = None,
    seed: Annotated[int | None, Option(min=0, help="Replaces the study's seed.")] = None,
    workers: Workers = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Work on this Dask cluster.")] = None,
    figures: Figures = True,
    settings: Settings = None,
) -> None:
    """Run a study, from the events to the report. Repeat the command to carry on after an interruption."""
    from jettopics.analysis import load_study, run_study
    from jettopics.analysis.study.validation import assignments

    if jets and precision:
        raise typer.BadParameter("give either --jets or --precision")
    options = {"process": process, "precision": precision}
    loaded = load_study(
        study, **assignments(settings or []) | {k: v for k, v in options.items() if v is not None}
    )
    print(run_study(loaded, out, jets=jets, seed=seed, workers=workers, scheduler=scheduler, figures=figures))
    print()
    _name_output(out, figures)


@app.command()
def init(
    preset: Annotated[str, Argument(help="quick, paper, spectra, embedded or detector.")] = "quick",
) -> None:
    """Print a commented study file."""
    from jettopics.analysis import study_template

    print(study_template(preset), end="")


@app.command()
def generate(
    process: Annotated[Literal["dijet", "gamma-jet", "z-jet"], Option(case_sensitive=False)],
    out: Annotated[
        Path, Option(metavar="FILE", help="FILE.root for an ntuple, FILE.hepmc3[.gz] for events.")
    ],
    system: Annotated[
        Literal["pp", "pbpb", "auau", "xexe", "oo"],
        Option(case_sensitive=False, help="Each has its usual energy by default."),
    ] = "pp",
    jets: Annotated[int | None, Option(min=1, help="How many selected jets.")] = None,
    events: Annotated[int | None, Option(min=1, help="Or how many events.")] = None,
    pt: Window = None,
    eta: Eta = None,
    pythia: Annotated[
        list[str] | None, Option(metavar="SETTING", help="A Pythia setting. Repeatable.")
    ] = None,
    settings: Settings = None,
    seed: Seed = 1,
    workers: Workers = None,
    overwrite: Overwrite = False,
) -> None:
    """Generate one sample. --set takes keys of generator, selection and, for nuclei, medium."""
    from jettopics.analysis import generate_sample
    from jettopics.analysis.results.terminal import cut_flow_text
    from jettopics.generation import GeneratorSettings, MediumSettings
    from jettopics.generation.nuclei import NUCLEI
    from jettopics.reconstruction import JetSettings

    tables = {"generator": GeneratorSettings, "selection": JetSettings} | (
        {"medium": MediumSettings} if system != "pp" else {}
    )
    if system != "pp":
        symbol = system[: len(system) // 2].title()
        settings = [f"generator={{nucleus='{symbol}', sqrt_s={NUCLEI[symbol].sqrt_s}}}", *(settings or [])]
    stages = _stage_settings(settings, tables, pt=pt, eta_max=eta)
    stages["generator"] = stages["generator"].model_copy(
        update={"pythia": (*stages["generator"].pythia, *(pythia or ()))}
    )
    info = generate_sample(
        process, out, jets=jets, events=events, **stages, seed=seed, workers=workers, overwrite=overwrite
    )
    print(f"{cut_flow_text(info)}\nWrote {out}")


@app.command()
def reconstruct(
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Event files, plain or compressed.")],
    process: Annotated[Literal["dijet", "gamma-jet", "z-jet", "inclusive"], Option(case_sensitive=False)],
    out: Annotated[Path, Option(metavar="FILE.root", help="The ntuple to write.")],
    pt: Window = None,
    eta: Eta = None,
    weight: Annotated[
        str | None, Option(metavar="NAME", help="The event weight; by default, the nominal one.")
    ] = None,
    combine: Annotated[
        Literal["auto", "pool", "add", "folders"],
        Option(
            case_sensitive=False,
            help="Several files are one run (pool), a slice each (add), or a slice a folder.",
        ),
    ] = "auto",
    hole_subtraction: Annotated[
        bool | None, Option(help="Subtract medium holes, where a file has them [on].")
    ] = None,
    subtract_background: Annotated[
        bool, Option("--subtract-background", help="The events hold a heavy-ion background.")
    ] = False,
    skip_bad: Annotated[
        bool, Option("--skip-bad", help="Leave out files that cannot be read, and list them.")
    ] = False,
    settings: Settings = None,
    workers: Workers = None,
    overwrite: Overwrite = False,
) -> None:
    """Find the jets in event files and write an ntuple. --set takes keys of selection."""
    from jettopics.analysis.results.terminal import cut_flow_text
    from jettopics.analysis.runtime.progress import progress_display
    from jettopics.reconstruction import JetSettings, reconstruct_files

    settings = ["selection.subtraction={}"] * subtract_background + (settings or [])
    selection = _stage_settings(
        settings, {"selection": JetSettings}, pt=pt, eta_max=eta, subtract_holes=hole_subtraction
    )["selection"]
    with progress_display(len(files) > 1) as display:
        bar = display.bar("files", len(files))
        info = reconstruct_files(
            files,
            process,
            out,
            selection,
            weight=weight,
            combine=combine,
            skip_bad=skip_bad,
            workers=workers,
            overwrite=overwrite,
            progress=lambda done, _: bar.advance(int(done > 0)),
        )
    print(f"{cut_flow_text(info)}\nWrote {out}")


@app.command()
def analyze(
    a: Annotated[
        str, Argument(help="The quark-rich sample: an ntuple, FILE:NAME, or a file with one histogram.")
    ],
    b: Annotated[str, Argument(help="The gluon-rich sample. A quoted wildcard merges several ntuples.")],
    out: Annotated[Path, Option(metavar="DIR", help="The output folder.")],
    observable: Annotated[str, Option(metavar="NAME", help="What separates the topics.")] = "multiplicity",
    substructure: Annotated[
        list[str] | None, Option(metavar="NAME", help="What to demix. Repeatable.")
    ] = None,
    estimator: Annotated[
        str, Option(metavar="NAME", help="Only skew-normal, ratio-fit, roc-fit or anchor-bin.")
    ] = "auto",
    smear: Annotated[
        float, Option(metavar="SIGMA", min=0, help="Add N(0, SIGMA) to the multiplicity.")
    ] = 0.0,
    third: Annotated[str | None, Option(metavar="C", help="A further sample for the closure test.")] = None,
    system: Annotated[str | None, Option(metavar="NAME", help="What to call the collision system.")] = None,
    combine: Annotated[
        str, Option(metavar="HOW", help="Several ntuples merge by: pool, add or folders.")
    ] = "auto",
    kind: Annotated[
        str | None, Option(metavar="WORD", help="Histograms hold: counts, weighted or measurement.")
    ] = None,
    values: Annotated[
        str | None, Option(metavar="WORD", help="Their values are: contents or densities.")
    ] = None,
    errors: Annotated[
        str | None, Option(metavar="WORD", help="Their errors are: absolute, relative or percent.")
    ] = None,
    pt: Annotated[
        tuple[float, float] | None, Option(metavar="LOW HIGH", help="A narrower pT window than the ntuples'.")
    ] = None,
    eta: Annotated[
        float | None, Option(metavar="MAX", help="A tighter cut on |η| than the ntuples'.")
    ] = None,
    settings: Settings = None,
    seed: Seed = 1,
    workers: Annotated[int, Option(min=1, help="Processes to use.")] = 1,
    figures: Figures = True,
) -> None:
    """Find the topics of two samples."""
    from jettopics import analysis
    from jettopics.analysis.study.validation import assignments, merged

    results = analysis.analyze(
        a,
        b,
        out,
        observable=observable,
        substructure=substructure,
        estimator=estimator,
        smear=smear,
        third=third,
        system=system,
        combine=combine,
        kind=kind,
        values=values,
        errors=errors,
        settings=merged(assignments(settings or []), _stated({"pt": pt, "eta_max": eta})),
        seed=seed,
        workers=workers,
        figures=figures,
        progress=True,
    )
    print(f"{results}\n")
    _name_output(out, figures)


@app.command()
def inspect(
    file: Annotated[
        str, Argument(metavar="FILE", help="A ROOT or Parquet file, or a root:// or https:// address.")
    ],
) -> None:
    """List the trees, branches and histograms of a file, and propose a map for a study file."""
    from jettopics.reconstruction.foreign import inspect_file

    print(inspect_file(file))


@app.command()
def redraw(
    folder: Annotated[Path, Argument(metavar="DIR", help="An output folder, with its results.json.")],
    style: Style = None,
    label: Label = None,
    workers: Workers = None,
) -> None:
    """Remake the figures, the report and the exports from results.json, without refitting."""
    from jettopics import analysis

    analysis.redraw(folder, style, workers, label=label, progress=True)
    _name_output(folder.parent if folder.is_file() else folder)


@app.command()
def overlay(
    quantity: Annotated[
        str, Argument(help="topics, modification, fractions, raa, or ratio (gluon over quark R_AA).")
    ],
    sources: Annotated[
        list[str],
        Argument(
            metavar="[NAME=]SOURCE...",
            help="An output folder, FOLDER:SYSTEM, or a table as FILE or FILE:NAME.",
        ),
    ],
    out: Annotated[Path, Option(metavar="FILE", help="The figure, as .pdf, .png or .svg.")],
    observable: Annotated[
        str | None, Option(metavar="NAME", help="Of topics and modification; by default, the separating one.")
    ] = None,
    pt: Annotated[
        tuple[float, float] | None, Option(metavar="LOW HIGH", help="Only this bin of jet pT.")
    ] = None,
    style: Style = None,
    label: Label = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace another file of that name.")] = False,
) -> None:
    """Draw several results in one figure: data with simulation, two models, a theory curve or a measurement."""
    from jettopics import analysis

    analysis.overlay(
        quantity, sources, out, observable=observable, pt=pt, style=style, label=label, overwrite=overwrite
    )
    print(f"Wrote {out}")


def main() -> None:
    # A batch system's TERM then stops the workers and removes partial files, as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # The usual search for garbage would take a sixth of all imports and drawing, and more at the exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        app()
    except OSError as error:
        sys.exit(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
    except ValueError as error:
        from jettopics.reconstruction import InputError
        from jettopics.topics import InseparableError

        if not isinstance(error, InputError | InseparableError):
            raise
        sys.exit(f"error: {error}")
