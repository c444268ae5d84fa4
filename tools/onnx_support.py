"""Prints docs/onnx-operators.md from the runner's table. `make onnx-docs` writes it, and a test keeps it current."""

import itertools

from samebits._native import models

HEAD = """# The supported ONNX operators

`make onnx-docs` writes this page from the runner's own table. [onnx.md](onnx.md) says how models run.

A model's opset must be from {} to {}. An operator has a row for each form that it takes in that range. The types are
those of its main input; shapes, indices and conditions have the types that ONNX gives them. An attribute that is not
listed is refused, and so is a value that is not among those in brackets. The first word in brackets is the default.

| Operator | Opsets | Types | Attributes |
|---|---|---|---|"""


def attribute_text(name: str, first_opset: int, words: list[str], numbers: list[int]) -> str:
    values = ", ".join(map(str, [*words, *numbers]))
    return (
        f"`{name}`" + (f" ({values})" if values else "") + (f" from {first_opset}" * (first_opset > models.OPSETS[0]))
    )


def page() -> str:
    lines = [HEAD.format(*models.OPSETS)]
    for name, group in itertools.groupby(models.supported(), lambda row: row[0]):
        rows = list(group)
        lasts = [row[1] - 1 for row in rows[1:]] + [models.OPSETS[1]]
        for (_, first, types, attributes), last in zip(rows, lasts, strict=True):
            opsets = f"{first} to {last}" if first < last else str(first)
            listed = "; ".join(attribute_text(*attribute) for attribute in attributes)
            lines.append(f"| {name} | {opsets} | {'all' if len(types) == 4 else ', '.join(types)} | {listed} |")
    return "\n".join(lines)


if __name__ == "__main__":
    print(page())
