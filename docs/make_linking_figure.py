"""Draw figures/linking.png, a sketch of linking with round numbers: python docs/make_linking_figure.py"""

from pathlib import Path

from matplotlib.figure import Figure

from jettopics.analysis.output.figures.marks import GLUON_LIKE, QUARK_LIKE

QUARK_FRACTIONS = {"γ+jet": 0.9, "Dijets": 0.35}
SURVIVAL = {"Quarks": 0.44, "Gluons": 0.24}


def draw():
    figure = Figure(figsize=(8.5, 2.9), layout="constrained")
    titles = "pp: its two anchors give the fractions", "PbPb: each kind survives alike in both samples"
    for axes, title, kept in zip(
        figure.subplots(1, 2, sharey=True), titles, ((1, 1), SURVIVAL.values()), strict=True
    ):
        for row, (sample, fraction) in enumerate(QUARK_FRACTIONS.items()):
            widths = [share * left for share, left in zip((fraction, 1 - fraction), kept, strict=True)]
            axes.barh(sample, 1, 0.6, color="#e8e8e8", label="Lost in the medium" * (not row))
            for name, width, left, topic in zip(
                SURVIVAL, widths, (0, widths[0]), (QUARK_LIKE, GLUON_LIKE), strict=True
            ):
                axes.barh(sample, width, 0.6, left, color=topic["color"], label=name * (not row))
            axes.text(0.01, row, f"{widths[0] / sum(widths):.0%}", color="white", va="center", weight="bold")
            if sum(widths) < 1:
                axes.text(
                    sum(widths) + 0.02, row, f"$R_{'AB'[row]}$ = {sum(widths):.2f} is measured", va="center"
                )
        axes.set(title=title, xlim=(0, 1), xlabel="Share of the pp yield")
        axes.spines[["top", "right"]].set_visible(False)
    axes.invert_yaxis()
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    figure.savefig(Path(__file__).with_name("figures") / "linking.png", dpi=150)


if __name__ == "__main__":
    draw()
