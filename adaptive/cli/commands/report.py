from adaptive.cli.common import AsJson, Exit, ReportPath, Sources


def command(sources: Sources, report: ReportPath = None, as_json: AsJson = False) -> None:
    """Write a study's report as one HTML page. Several studies share one page."""
    from adaptive.cli.answers import finish
    from adaptive.cli.sources import open_sources

    opened = open_sources(sources)
    finish(
        opened.studies,
        report=report or opened.report,
        as_json=as_json,
        title=opened.title,
        inputs=opened.inputs,
        code=Exit.OK,
    )
