"""A report's figures and tables as files for a paper."""

from ciphe.adapters.tables import to_csv
from ciphe.report import figures
from ciphe.report.analysis import Analysis
from ciphe.report.latex import to_latex
from ciphe.report.tables import tables


def exported_files(analysis: Analysis) -> dict[str, bytes]:
    """Return each figure as SVG and PDF, and each table as CSV and LaTeX, by relative path."""
    files = {}
    for name, chart in figures.charts(analysis).items():
        files[f"figures/{name}.svg"] = figures.image(chart, analysis, "svg")
        files[f"figures/{name}.pdf"] = figures.image(chart, analysis, "pdf")
    stamp = {
        "Metrics version": analysis.scores.version,
        "Embedding model": analysis.scores.model,
        "Simulated": analysis.simulated,
    }
    for name, table in tables(analysis).items():
        records = [{**record, **stamp} for record in table.records()]
        text = to_csv(list(records[0]), (list(record.values()) for record in records))
        files[f"tables/{name}.csv"] = text.encode(errors="replace")
        files[f"tables/{name}.tex"] = to_latex(table, name, analysis.stamp).encode()
    return files
