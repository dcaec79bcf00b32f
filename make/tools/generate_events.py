"""Generates the event writers and the type table from the schema: generate_events.py SCHEMA DIRECTORY."""

import json
import re
import sys
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

STRING = "java.lang.String"
PRIMITIVES = ["boolean", "char", "float", "double", "byte", "short", "int", "long", STRING]
CPP_TYPES = {
    "boolean": "bool",
    "float": "float",
    "int": "int32_t",
    "long": "int64_t",
    STRING: "std::string_view",
}
FIRST_ID = 2

Annotation = tuple[str, list[str]]
CONTENT_TYPE: Annotation = ("ContentType", [])
UNSIGNED: Annotation = ("Unsigned", [])
UNITS: dict[str, list[Annotation]] = {
    "ticks": [("Timestamp", ["TICKS"])],
    "tick-span": [("Timespan", ["TICKS"])],
    "epoch-millis": [("Timestamp", ["MILLISECONDS_SINCE_EPOCH"])],
    "nanos": [("Timespan", ["NANOSECONDS"])],
    "micros": [("Timespan", ["MICROSECONDS"])],
    "millis": [("Timespan", ["MILLISECONDS"])],
    "bytes": [("DataAmount", ["BYTES"])],
    "share": [("Percentage", [])],
    "hertz": [("Frequency", [])],
    "address": [UNSIGNED, ("MemoryAddress", [])],
    "unsigned": [UNSIGNED],
}


@dataclass
class Field:
    name: str
    type: str
    annotations: list[Annotation] = field(default_factory=list)
    pooled: bool = False
    array: bool = False


@dataclass
class Type:
    name: str
    kind: str
    annotations: list[Annotation] = field(default_factory=list)
    fields: list[Field] = field(default_factory=list)
    attributes: dict[str, str] = field(default_factory=dict)


def short_name(name: str) -> str:
    return name.rsplit(".", 1)[-1]


def enumerator(name: str) -> str:
    short = short_name(name)
    return f"k{short[0].upper()}{short[1:]}"


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()


def built_in_types() -> list[Type]:
    value = [Field("value", STRING)]
    annotations = [
        Type("Label", "annotation", [], value),
        Type("Description", "annotation", [], value),
        Type("Category", "annotation", [], [Field("value", STRING, array=True)]),
        Type("ContentType", "annotation"),
        Type("Unsigned", "annotation"),
        *(
            Type(name, "annotation", [CONTENT_TYPE], value)
            for name in ["Timestamp", "Timespan", "DataAmount"]
        ),
        *(Type(name, "annotation", [CONTENT_TYPE]) for name in ["Percentage", "Frequency", "MemoryAddress"]),
    ]
    for annotation in annotations:
        annotation.name = f"jdk.jfr.{annotation.name}"
    return [Type(name, "value") for name in PRIMITIVES] + annotations


def annotations_of(attributes: dict[str, str]) -> list[Annotation]:
    found = [(key.title(), [attributes[key]]) for key in ["label", "description"] if key in attributes]
    if "category" in attributes:
        found.append(("Category", attributes["category"].split(", ")))
    return found + (UNITS[attributes["unit"]] if "unit" in attributes else [])


def parse_field(attributes: dict[str, str]) -> Field:
    type_name = STRING if attributes["type"] == "string" else attributes["type"]
    return Field(
        attributes["name"],
        type_name,
        annotations_of(attributes),
        "pooled" in attributes,
        "array" in attributes,
    )


def implicit_fields(event: dict[str, str]) -> list[dict[str, str]]:
    fields = [{"name": "startTime", "type": "long", "label": "Start Time", "unit": "ticks"}]
    if "duration" in event:
        fields.append({"name": "duration", "type": "long", "label": "Duration", "unit": "tick-span"})
    if "thread" in event:
        fields.append(
            {"name": "eventThread", "type": "java.lang.Thread", "label": "Event Thread", "pooled": ""}
        )
    if "stack" in event:
        fields.append(
            {"name": "stackTrace", "type": "jdk.types.StackTrace", "label": "Stack Trace", "pooled": ""}
        )
    return fields


def parse_type(element: ElementTree.Element) -> Type:
    kind = "event" if element.tag == "event" else "simple" if "simple" in element.attrib else "value"
    fields = (implicit_fields(element.attrib) if kind == "event" else []) + [
        child.attrib for child in element
    ]
    return Type(
        element.attrib["name"],
        kind,
        annotations_of(element.attrib),
        list(map(parse_field, fields)),
        element.attrib,
    )


def event_struct(event: Type) -> str:
    """The start time is left to the writer, which knows the clock."""
    members = [
        ("PoolKey" if member.pooled else CPP_TYPES[member.type], snake_case(member.name))
        for member in event.fields[1:]
    ]
    declarations = "".join(f"  {cpp_type} {name}{{}};\n" for cpp_type, name in members)
    writes = "".join(f"    put_value(out, {name});\n" for _, name in members)
    return (
        f"struct {short_name(event.name)} {{\n"
        f"  static constexpr TypeId kType = TypeId::{enumerator(event.name)};\n"
        f"{declarations}\n  void write(std::string& out) const {{\n{writes}  }}\n}};\n"
    )


def header(types: list[Type]) -> str:
    ids = "".join(f"  {enumerator(type.name)} = {number},\n" for number, type in enumerate(types, FIRST_ID))
    structs = "\n".join(event_struct(type) for type in types if type.kind == "event")
    return (
        '#pragma once\n\n#include "jfr/metadata/encoding.hpp"\n\nnamespace nfr::jfr {\n\n'
        f"enum class TypeId : uint32_t {{\n{ids}}};\n"
        f"inline constexpr size_t kTypeIdLimit = {FIRST_ID + len(types)};\n\n"
        f"namespace events {{\n\n{structs}\n}}  // namespace events\n}}  // namespace nfr::jfr\n"
    )


def quoted(text: str) -> str:
    return json.dumps(text)


class Tables:
    """Constant arrays, which compile far faster than nested vectors."""

    def __init__(self) -> None:
        self.definitions: list[str] = []

    def span(self, element_type: str, items: list[str]) -> str:
        if not items:
            return "{}"
        name = f"kTable{len(self.definitions)}"
        self.definitions.append(f"constexpr {element_type} {name}[] = {{{', '.join(items)}}};\n")
        return name

    def annotations(self, annotations: list[Annotation]) -> str:
        items = [
            f"{{TypeId::{enumerator(name)}, {self.span('std::string_view', list(map(quoted, values)))}}}"
            for name, values in annotations
        ]
        return self.span("Annotation", items)

    def field(self, member: Field) -> str:
        flags = f"{json.dumps(member.pooled)}, {json.dumps(member.array)}"
        annotations = self.annotations(member.annotations)
        return f"{{{quoted(member.name)}, TypeId::{enumerator(member.type)}, {flags}, {annotations}}}"

    def type(self, type: Type) -> str:
        fields = self.span("FieldDescriptor", [self.field(member) for member in type.fields])
        settings = type.attributes
        defaults = (
            f"{{{json.dumps(settings.get('enabled') != 'false')}, {json.dumps('fixed' in settings)}, "
            f"{quoted(settings.get('period', ''))}}}"
        )
        return (
            f"{{TypeId::{enumerator(type.name)}, {quoted(type.name)}, "
            f"TypeDescriptor::Kind::k{type.kind.title()}, "
            f"{self.annotations(type.annotations)}, {fields}, {defaults}}}"
        )


def source(types: list[Type]) -> str:
    tables = Tables()
    all_types = tables.span("TypeDescriptor", [tables.type(type) for type in types])
    return (
        '#include "jfr/metadata/types.hpp"\n\nnamespace nfr::jfr {\nnamespace {\n\n'
        f"{''.join(tables.definitions)}\n}}  // namespace\n\n"
        f"std::span<const TypeDescriptor> known_types() {{ return {all_types}; }}\n\n"
        "}  // namespace nfr::jfr\n"
    )


def main() -> None:
    schema, directory = map(Path, sys.argv[1:])
    types = built_in_types() + [parse_type(element) for element in ElementTree.parse(schema).getroot()]
    directory.mkdir(parents=True, exist_ok=True)
    notice = f"// Generated from {schema.name}.\n"
    (directory / "events.hpp").write_text(notice + header(types))
    (directory / "events.cpp").write_text(notice + source(types))


if __name__ == "__main__":
    main()
