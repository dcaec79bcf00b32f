"""C programs with a known call graph, made from a seed.

The unwritten buffers of their functions hold the return addresses of earlier calls. A program takes the seed
of its own choices, and a number of rounds; without that it raises SIGTRAP and goes on for ever.
"""

import random
from collections import defaultdict
from dataclasses import dataclass, field

LIBRARY = "library"
_LEVELS = 5
_WIDTH = 4

_HEAD = """
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#define FUNCTION __attribute__((noinline))
#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")
#define CHOICE(n) (((state = state * 1103515245u + 12345u) >> 16) % (n))

static volatile unsigned state, sink;
static const char* volatile word = "word";
"""

# What a function has on its stack. Each declares `room`.
_FRAMES = [
    "",
    "",
    "char room[24];",
    "char room[200];",
    "char room[9000];",
    "char* room = __builtin_alloca(16 + CHOICE(600));",
    "char room[1 + CHOICE(300)];",
    "_Alignas(64) char room[128];",
    "_Alignas(64) char aligned[64]; KEEP(aligned); char* room = __builtin_alloca(16 + CHOICE(200));",
]


@dataclass
class CallGraph:
    source: str = ""
    calls: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    # Those of the calls that a compiler may make jumps.
    tail_calls: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))

    def allows(self, caller: str, callee: str) -> bool:
        return any(self._leads_to(called, callee) for called in self.calls[caller])

    def _leads_to(self, called: str, callee: str) -> bool:
        return called == callee or any(self._leads_to(next_, callee) for next_ in self.tail_calls[called])


class _Generator:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.graph = CallGraph()
        self.parts = [_HEAD]

    def callee(self, caller: str, level: int) -> str:
        name = f"f{self.random.randint(level + 1, min(level + 2, _LEVELS))}_{self.random.randrange(_WIDTH)}"
        self.graph.calls[caller].add(name)
        return name

    def helper(self, caller: str, attributes: str, parameters: str, body: str, level: int) -> str:
        """Defines a function that only `caller` calls. CALL in its body stands for a call further down."""
        name = f"{caller}_helper{len(self.parts)}"
        self.graph.calls[caller].add(name)
        body = body.replace("CALL", self.callee(name, level))
        head = f"static FUNCTION {attributes} unsigned {name}({parameters})"
        self.parts.append(f"{head} {{ sink = {len(self.parts)}; {body} }}")
        return name

    def statement(self, name: str, level: int) -> str:
        def call() -> str:
            return f"x += {self.callee(name, level)}(x);"

        match self.random.choice(
            ["call", "call", "pointer", "switch", "arguments", "cold", "library", "early"]
        ):
            case "pointer":
                table = f"{name}_table{len(self.parts)}"
                targets = ", ".join(self.callee(name, level) for _ in range(2))
                self.parts.append(f"static unsigned (*volatile {table}[])(unsigned) = {{{targets}}};")
                return f"x += {table}[CHOICE(2)](x);"
            case "switch":
                cases = [call(), call(), *(f"sink ^= x << {shift};" for shift in range(4))]
                body = " ".join(f"case {index}: {case} break;" for index, case in enumerate(cases))
                return f"switch (CHOICE(6)) {{ {body} }}"
            case "arguments":
                parameters = ", ".join(f"unsigned a{index}" for index in range(9))
                total = " + ".join(f"a{index}" for index in range(9))
                helper = self.helper(name, "", parameters, f"return CALL({total}) + sink;", level)
                return f"x += {helper}({', '.join(['sink'] * 9)});"
            case "cold":
                helper = self.helper(
                    name, "__attribute__((cold))", "unsigned x", "return CALL(x) + sink;", level
                )
                return f"if (CHOICE(2)) {{ x += {helper}(x); sink = x; }}"
            case "library":
                self.graph.calls[name].add(LIBRARY)
                return "x += strlen(word);"
            case "early":
                return "if (CHOICE(4) == 0) return x;"
        return call()

    def function(self, name: str, level: int) -> None:
        frame = self.random.choice(_FRAMES)
        keep = "KEEP(room);" if frame else ""
        # No two functions are alike, so none is merged with another.
        body = [frame, keep, f"sink += {len(self.parts)};"]
        end = "return x + sink;"
        if level < _LEVELS:
            body += [self.statement(name, level) for _ in range(self.random.randint(1, 2))]
            ending = self.random.choice(["plain", "plain", "tail", "tail by pointer", "recursion"])
            if ending == "recursion":
                self.graph.calls[name].add(name)
                body.append(f"if (CHOICE(3) == 0) x += {name}(x);")
            elif ending != "plain":
                target = self.callee(name, level)
                self.graph.tail_calls[name].add(target)
                self.parts.append(f"static unsigned (*volatile {name}_next)(unsigned) = {target};")
                end = f"return {target if ending == 'tail' else f'{name}_next'}(x);"
        self.parts.append(f"FUNCTION unsigned {name}(unsigned x) {{ {' '.join(body)} {keep} {end} }}")

    def program(self) -> CallGraph:
        for level in range(_LEVELS, 0, -1):
            for index in range(_WIDTH):
                self.function(f"f{level}_{index}", level)
        firsts = [f"f1_{index}" for index in range(_WIDTH)]
        cases = " ".join(f"case {index}: sink += {name}(sink); break;" for index, name in enumerate(firsts))
        self.graph.calls["forever"] |= {*firsts, LIBRARY}
        self.graph.calls["main"] |= {"forever", LIBRARY}
        self.parts.append(f"""
__attribute__((noreturn)) FUNCTION void forever(long rounds) {{
  char room[100];
  for (long round = 0;; round++) {{
    KEEP(room);
    if (round == 20 && rounds == 0) raise(SIGTRAP);
    if (round > 20 && round == rounds) exit(0);
    switch (CHOICE({_WIDTH})) {{ {cases} }}
  }}
}}

int main(int count, char** arguments) {{
  state = atoi(arguments[1]);
  forever(count > 2 ? atol(arguments[2]) : 0);
}}
""")
        self.graph.source = "\n".join(self.parts)
        return self.graph


def generate(seed: int) -> CallGraph:
    return _Generator(seed).program()
