"""The table of platforms and features, platforms.toml."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from make.errors import ConfigureError
from make.target import Target

TABLE = Path(__file__).with_name("platforms.toml")


@dataclass(frozen=True)
class System:
    # As uname and CMake have it.
    name: str = "Generic"
    # Those of its family.
    directories: list[str] = field(default_factory=list)
    # Why the agent of os/posix does not suit it.
    no_agent: str = ""


@dataclass(frozen=True)
class Feature:
    name: str
    gives: str
    # Debian's, the -dev ones first.
    packages: list[str] = field(default_factory=list)
    # So it is of use without jfr too.
    for_reading: bool = False
    # Its library brings too many others for a cross build to fetch.
    native_only: bool = False


@dataclass(frozen=True)
class Platform:
    """An entry of the table. As constructed from a target alone, it is one that the table lacks."""

    target: Target
    system: System = field(default_factory=System)
    triple: str = ""
    zig: str = ""
    debian: str = ""
    runner: list[str] = field(default_factory=list)
    before_runs: list[list[str]] = field(default_factory=list)
    after_runs: list[list[str]] = field(default_factory=list)
    packages: list[str] = field(default_factory=list)
    directories: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    libraries: list[str] = field(default_factory=list)
    links_only: bool = False
    needs_gcc: str = ""
    lacks: dict[str, str] = field(default_factory=dict)
    off: dict[str, str] = field(default_factory=dict)
    claims: list[str] = field(default_factory=list)
    not_run: dict[str, str] = field(default_factory=dict)

    def port_directories(self, root: Path) -> list[str]:
        """Under src, the most specific first."""
        os, cpu, libc = self.target.os, self.target.cpu, self.target.libc
        variant = [f"os/{os}_{libc}"] if libc else []
        names = [
            f"os_cpu/{os}_{cpu}",
            f"cpu/{cpu}",
            *self.directories,
            *variant,
            f"os/{os}",
            *self.system.directories,
        ]
        return [name for name in dict.fromkeys(names) if (root / "src" / name).is_dir()]


@dataclass(frozen=True)
class Table:
    features: dict[str, Feature]
    families: dict[str, list[str]]
    systems: dict[str, System]
    platforms: dict[Target, Platform]

    def platform(self, target: Target) -> Platform:
        return self.platforms.get(target) or Platform(target, self.systems.get(target.os, System()))


def read_table() -> Table:
    try:
        data = tomllib.loads(TABLE.read_text())
        features = {name: Feature(name, **keys) for name, keys in data["features"].items()}
        families = data["families"]
        systems = {
            name: System(keys["name"], families[keys["family"]], keys.get("no_agent", ""))
            for name, keys in data["systems"].items()
        }
        platforms = {}
        for name, keys in data["platforms"].items():
            target = Target.parse(name)
            if target is None:
                raise ConfigureError(f"{TABLE.name}: '{name}' is not OS-CPU.")
            platforms[target] = Platform(target, systems[target.os], **keys)
    except (tomllib.TOMLDecodeError, TypeError) as error:
        raise ConfigureError(f"{TABLE.name}: {error}.") from error
    except KeyError as error:
        raise ConfigureError(f"{TABLE.name}: there is no entry for {error}.") from error
    return Table(features, families, systems, platforms)
