"""Writing small recordings without nfr."""

import struct

# The least that a profile needs. A field is (name, type id, further attributes).
LONG, STRING, METHOD, FRAME, STACK, SAMPLE, SETTING, UNSAMPLED = range(2, 10)
TYPES = {
    LONG: ("long", []),
    STRING: ("java.lang.String", []),
    METHOD: ("jdk.types.Method", [("name", STRING, {})]),
    FRAME: ("jdk.types.StackFrame", [("method", METHOD, {})]),
    STACK: ("jdk.types.StackTrace", [("frames", FRAME, {"dimension": 1})]),
    SAMPLE: ("jdk.ExecutionSample", [("stackTrace", STACK, {"constantPool": "true"})]),
    SETTING: ("jdk.ActiveSetting", [("id", LONG, {}), ("name", STRING, {}), ("value", STRING, {})]),
    UNSAMPLED: ("nfr.UnsampledCPU", [("cpuTime", LONG, {})]),
}


def encode(*values):
    out = bytearray()
    for value in values:
        if isinstance(value, bytes):
            out += value
            continue
        if isinstance(value, str):
            text = value.encode(errors="surrogateescape")
            out += encode(3, len(text)) + text
            continue
        while value > 0x7F:
            out.append(value & 0x7F | 0x80)
            value >>= 7
        out.append(value)
    return bytes(out)


def record(*values):
    body = encode(*values)
    size = next(len(body) + head for head in range(1, 5) if len(encode(len(body) + head)) == head)
    return encode(size) + body


def metadata(types=TYPES, events=(SAMPLE, SETTING, UNSAMPLED)):
    """A field's attribute `annotation` is the attributes of one."""
    strings = {}

    def element(name, attributes, children=()):
        words = [name, *(str(word) for pair in attributes.items() for word in pair)]
        first, *rest = (strings.setdefault(word, len(strings)) for word in words)
        return [first, len(attributes), *rest, len(children), *(n for child in children for n in child)]

    def member(name, of, more):
        attributes = {"name": name, "class": of, **more}
        annotation = attributes.pop("annotation", None)
        return element("field", attributes, [element("annotation", annotation)] if annotation else [])

    classes = []
    for type_id, (name, fields) in types.items():
        kind = {"superType": "jdk.jfr.Event"} if type_id in events else {}
        members = [member(*field) for field in fields]
        classes.append(element("class", {"name": name, "id": type_id, **kind}, members))
    root = element("root", {}, [element("metadata", {}, classes)])
    return record(0, 0, 0, 1, len(strings), *strings, *root)


def chunk(stacks, unsampled_ms=0):
    """`stacks` maps "root;leaf" to a number of samples."""
    body = metadata() + record(SETTING, SAMPLE, "period", "10 ms") + record(UNSAMPLED, unsampled_ms * 10**6)
    for key, (stack, count) in enumerate(stacks.items(), 1):
        frames = stack.split(";")[::-1]
        body += record(SAMPLE, key) * count + record(1, 0, 0, 0, 0, 1, STACK, 1, key, len(frames), *frames)
    return with_header(body)


def with_header(body, nanos=10**9, start=0):
    """`body` starts with the metadata."""
    return b"FLR\0" + struct.pack(">HH7qI", 2, 1, 68 + len(body), 0, 68, start, nanos, 0, 10**9, 1) + body
