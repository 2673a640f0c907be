"""What the tests of source views, loops and generated code share."""

from harness import WORKLOADS


def line_of(source, word):
    """The line of a workload whose comment is `word`."""
    lines = (WORKLOADS / source).read_text().splitlines()
    return next(n for n, text in enumerate(lines, 1) if text.endswith(f"// {word}"))


def seconds(rows, column="CPU Time"):
    return sum(float(row[column]) for row in rows)


def time_under(stacks, *wanted):
    """Microseconds in the stacks that have these frames next to each other."""
    size = len(wanted)
    return sum(
        weight
        for stack, weight in stacks.items()
        if any(stack[i : i + size] == wanted for i in range(len(stack)))  # noqa: E203
    )


def view(tine, function, *arguments):
    return tine.rows("hotspots", "-source-object", f"function={function}", *arguments)
