"""What a user says of a tree: an expression for each of our columns."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from ..ntuple import TRUE

DIRECTION = ("constituent_pt", "constituent_eta", "constituent_phi")

# TOML's `weight = 1` is a number.
Formula = Annotated[
    str,
    BeforeValidator(lambda given: str(given) if type(given) in (int, float) else given),
    Field(min_length=1),
]


def _column(description: str) -> Any:
    return Field(None, description=description)


class JetColumns(BaseModel):
    """An expression in the tree's branches for each column of a jet that is needed."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    pt: Formula | None = _column("The jet's transverse momentum.")
    eta: Formula | None = _column("The jet's pseudorapidity.")
    phi: Formula | None = _column("The jet's azimuth, in radians.")
    mass: Formula | None = _column("The jet's mass.")
    multiplicity: Formula | None = _column("The number of constituents. Without it, they are counted.")
    zg: Formula | None = _column("The groomed momentum fraction.")
    constituent_pt: Formula | None = _column("The transverse momenta of the jet's constituents.")
    constituent_eta: Formula | None = _column("Their pseudorapidities, not relative to the jet.")
    constituent_phi: Formula | None = _column("Their azimuths, not relative to the jet.")
    constituent_mass: Formula | None = _column("Their masses.")
    constituent_pid: Formula | None = _column("Their PDG ids.")
    constituent_charge: Formula | None = _column("Their charges, where there are no PDG ids.")
    own: dict[str, Formula] = Field(
        {}, max_length=100, description="Further columns by name, which can be observables."
    )

    @model_validator(mode="after")
    def _check_complete(self) -> Self:
        missing = [column for column in DIRECTION if column not in self.columns]
        if missing and any(column.startswith("constituent_") for column in self.columns):
            raise ValueError(f"constituents also need {' and '.join(missing)}")
        if taken := [name for name in self.own if name in BranchMap.model_fields or name.startswith(TRUE)]:
            raise ValueError(f"an own column cannot be called {taken[0]}")
        return self

    @property
    def columns(self) -> dict[str, str]:
        """Those that are mapped, each with its expression."""
        return (
            self.model_dump(exclude={"layout", "tree", "friends", "unit", "cut", "own"}, exclude_none=True)
            | self.own
        )

    @property
    def given(self) -> frozenset[str]:
        """The columns that the jets will have."""
        return frozenset({*self.columns, *["multiplicity"] * bool(self.constituent_pt)})


class BranchMap(JetColumns):
    """Where a tree holds each column, as an expression in its branches."""

    layout: Literal["hiforest", "nanoaod", "physlite"] | None = _column(
        "A ready map, which the other keys change."
    )
    tree: str | None = _column("The TTree or RNTuple, with its folders. Needed if the file has several.")
    friends: Annotated[
        tuple[str, ...], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
    ] = Field((), description="Further trees of the file, entry by entry, whose branches can be used too.")
    unit: Literal["GeV", "MeV"] | None = _column("The unit of momenta and masses in the tree. Unset: GeV.")
    cut: Formula | None = _column("Only the jets for which this holds are read.")
    event: Formula | None = _column("The event number, which the rows of one event share in a tree of jets.")
    weight: Formula | None = _column("The weight of the event or of the jet.")
    rank: Formula | None = _column("The jet's place in its event by pT, from 1.")
    photon_pt: Formula | None = _column("The transverse momentum of the photon or Z.")
    photon_eta: Formula | None = _column("Its pseudorapidity.")
    photon_phi: Formula | None = _column("Its azimuth, in radians.")
    photon_isolation: Formula | None = _column("The transverse momentum around the photon.")
    label: Formula | None = _column("The PDG id of the jet's parton. Without it, jets are unlabelled.")

    @model_validator(mode="before")
    @classmethod
    def _a_word_is_a_layout(cls, typed: Any) -> Any:
        return {"layout": typed.strip().lower()} if isinstance(typed, str) else typed

    @field_validator("unit", mode="before")
    @classmethod
    def _in_any_case(cls, unit: Any) -> Any:
        return {"gev": "GeV", "mev": "MeV"}.get(str(unit).strip().lower(), unit)

    def over(self, other: BranchMap) -> BranchMap:
        """`other`, with what this one states. Friends, own columns and cuts add up."""
        joined = {"friends": tuple(dict.fromkeys(other.friends + self.friends)), "own": other.own | self.own}
        return other.model_copy(
            update=self.model_dump(exclude_defaults=True) | joined | {"cut": all_of(other.cut, self.cut)}
        )


def all_of(*cuts: str | None) -> str | None:
    stated = list(filter(None, cuts))
    return " & ".join(f"({cut})" for cut in stated) if len(stated) > 1 else next(iter(stated), None)
