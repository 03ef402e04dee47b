"""Setting up Pythia 8, with checks of the users' own settings."""

import math
import re
from functools import cache
from typing import Any, get_args

from jettopics.generation import fragmentation_photons
from jettopics.generation.nuclei import NUCLEI
from jettopics.generation.settings import GeneratorSettings, Process
from jettopics.reconstruction.errors import InputError
from jettopics.reconstruction.events import PROTON

MAX_SEED = 899_999_999

_HIGGS = 25
_PROCESSES = {
    "dijet": ["HardQCD:all = on"],
    "gamma-jet": ["PromptPhoton:qg2qgamma = on", "PromptPhoton:qqbar2ggamma = on"],
    "z-jet": [
        "WeakBosonAndParton:qg2gmZq = on",
        "WeakBosonAndParton:qqbar2gmZg = on",
        "23:mMin = 60",
        "23:mMax = 120",
        "23:onMode = off",
        "23:onIfAny = 11 13",
    ],
}

# Starts of setting names, in Pythia's lower case, that users may not set, and why.
_RESERVED = {
    ("random:",): "every shard gets a seed of its own, derived from the study's",
    ("beams:", "heavyion:"): "sqrt_s and nucleus set the beams",
    ("processlevel:all", "partonlevel:all", "partonlevel:remnants", "hadronlevel:all"): (
        "jets are made from whole, hadronised events"
    ),
    ("softqcd:", "lowenergyqcd:", "secondhard:", "merging:", "jetmatching:"): (
        "each event must come from one hard scattering"
    ),
    ("higgssm:", "higgsbsm:"): "Higgs bosons are not set up",
    ("check:event", "check:abortifveto"): "the medium and the shortcuts depend on it",
    ("phasespace:bias2selection",): "pthat_bias sets it",
    ("init:plugins", "include", "main:"): "only settings of the physics can be given here",
}
_SWITCH_WORDS = {"on", "off", "true", "false", "yes", "no", "ok", "1", "0"}


def start_pythia(process: Process, generator: GeneratorSettings, seed: int, hooks: Any = None) -> Any:
    """Return an initialised, silent Pythia. `hooks` are its `UserHooks`, if any."""
    import pythia8mc

    if process not in get_args(Process):
        raise InputError(f"cannot generate the process {process!r}: choose dijet, gamma-jet or z-jet")
    defaults = default_pythia()
    pythia = pythia8mc.Pythia(defaults.settings, defaults.particleData, False)
    # Two thirds of Pythia's start would go into tables of Higgs widths. A plain resonance needs none.
    pythia.setResonancePtr(pythia8mc.ResonanceGeneric(_HIGGS))
    for line in _own_settings(process, generator, seed):
        pythia.readString(line)
    for line in generator.pythia:
        if problem := _apply_user_setting(pythia, line):
            raise InputError(f"Pythia setting {line!r}: {problem}")
    # A user's settings may choose other PDFs.
    if not generator.pythia:
        pythia.setPDFPtr(*_shared_pdfs(generator.nuclear_pdf == "eps09"))
        for beam in "AB" * (generator.nuclear_pdf == "eps09"):
            pythia.readString(f"PDF:useHardNPDF{beam} = off")
    if hooks is not None:
        pythia.setUserHooksPtr(hooks)
    if not pythia.init():
        raise InputError(
            f"Pythia cannot start {process} at sqrt_s = {generator.sqrt_s:g} and "
            f"pthat_min = {generator.pthat_min:g} with the settings {list(generator.pythia)}; "
            'add "Print:quiet = off" to them to see its reasons'
        )
    return pythia


def cross_section(pythia: Any) -> float | None:
    """The estimate so far, in pb, of the cross-section of all hard scatterings, finished or not.

    Pythia scales each subprocess by the share of its events that were finished, which is undone here.
    It has no estimate for a subprocess without any; such a one counts by its share of the events.
    """
    info = pythia.infoPython()
    known = [code for code in info.codesHard() if info.nAccepted(code)]
    if not known:
        return None
    millibarn = sum(info.sigmaGen(code) * info.nSelected(code) / info.nAccepted(code) for code in known)
    return 1e9 * millibarn * info.nSelected() / sum(info.nSelected(code) for code in known)


def check_generator(generator: GeneratorSettings, process: Process) -> None:
    """Raise InputError if Pythia cannot run with these settings. Makes no event."""
    start_pythia(process, generator, seed=0)


@cache
def default_pythia() -> Any:
    """An instance that is never changed, to copy from: that is forty times faster than parsing the XML."""
    import pythia8mc

    return pythia8mc.Pythia("", False)


@cache
def _shared_pdfs(of_lead: bool) -> list[Any]:
    """What Pythia would read for each shard, which takes most of its start: the beams' PDFs, then the hard ones."""
    import pythia8mc

    defaults = default_pythia()
    pythia = pythia8mc.Pythia(defaults.settings, defaults.particleData, False)
    protons = [pythia.getPDFPtr(PROTON, 1, beam) for beam in "AB"]
    folder, leading_order, central = f"{pythia.word('xmlPath')}../pdfdata/", 1, 0
    return protons + [
        pythia8mc.EPS09(NUCLEI["Pb"].pid, leading_order, central, folder, pdf) for pdf in protons * of_lead
    ]


def _own_settings(process: Process, generator: GeneratorSettings, seed: int) -> list[str]:
    return [
        "Print:quiet = on",
        "Random:setSeed = on",
        # Pythia takes the seed 0 from the clock.
        f"Random:seed = {seed + 1}",
        f"Beams:eCM = {generator.sqrt_s}",
        *_PROCESSES[process],
        *fragmentation_photons.PYTHIA_SETTINGS * generator.radiates_photon(process),
        *_nuclear_pdf(generator),
        f"PhaseSpace:pTHatMin = {generator.pthat_min}",
        f"PhaseSpace:bias2Selection = {generator.pthat_bias > 0}",
        f"PhaseSpace:bias2SelectionPow = {generator.pthat_bias}",
        f"PhaseSpace:bias2SelectionRef = {generator.pthat_min}",
        f"PartonLevel:MPI = {generator.mpi}",
        "ParticleDecays:limitTau0 = on",
        f"ParticleDecays:tau0Max = {generator.stable_ctau}",
        "TimeShower:QEDshowerByGamma = off",
        # The medium absorbs energy, which the check would take for a fault.
        "Check:event = off",
        # A stopped event then leaves a gap, and is not silently replaced.
        "Check:abortIfVeto = on",
    ]


def _nuclear_pdf(generator: GeneratorSettings) -> list[str]:
    if generator.nuclear_pdf == "none":
        return []
    if generator.nuclear_pdf == "eps09" and generator.ion != "Pb":
        raise InputError(f'Pythia has EPS09 for lead only; for {generator.ion}, set nuclear_pdf = "isospin"')
    values = {
        "useHardNPDF": "on",
        "nPDFSet": int(generator.nuclear_pdf == "eps09"),
        "nPDFBeam": NUCLEI[generator.ion].pid,
    }
    return [f"PDF:{name}{beam} = {value}" for name, value in values.items() for beam in "AB"]


def _apply_user_setting(pythia: Any, line: str) -> str | None:
    """Apply one line, or say what is wrong with it. Pythia itself would read 0,5 as 0 and a typo as off."""
    text = line.strip()
    if not text or text[0] in "!#":
        return None
    if "\n" in text or ";" in text:
        return "give each setting as a string of its own"
    words = re.fullmatch(r"(\w[\w:]*)[\s=]+([^\s=]+).*", text.lower().replace("::", ":"))
    if words is None:
        return 'expected "Name = value"'
    name, value = words.groups()
    for starts, reason in _RESERVED.items():
        if name.startswith(starts):
            return f"this cannot be set, because {reason}"
    settings = pythia.settings
    is_number = settings.isParm(name) or settings.isMode(name)
    if not pythia.readString(text, False) or settings.unfinishedInput():
        if is_number:
            return "expected a number within the range that Pythia allows"
        return "Pythia does not know this name or cannot read this value"
    if (settings.isFlag(name) or name.endswith(":maydecay")) and value not in _SWITCH_WORDS:
        return "expected on or off"
    if is_number:
        taken = settings.parm(name) if settings.isParm(name) else settings.mode(name)
        try:
            wanted = float(re.split("[!#]", value)[0])
        except ValueError:
            return "expected a number"
        if not math.isclose(taken, wanted):
            return f"Pythia would use {taken:g} instead"
    return None
