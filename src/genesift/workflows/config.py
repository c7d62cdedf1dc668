"""From the command line to resolved configurations. Hydra composes; everything after sees plain dicts."""

import shlex
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

import yaml
from hydra import compose, initialize_config_dir
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from genesift.errors import Range, UserError, check_choice, listing, suggest
from genesift.workflows.overrides import PATHS, Override, absolute, literal, parse

Config = dict[str, Any]

_PACKAGE = Path(__file__).resolve().parents[1]
BUILT_IN = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parents[1] / "conf"

_OPEN = ("compare", "sweep.space", "dataset.subsample", "predict.labels")
_OWNERS = {
    "methods": "compare",
    "compare": "compare",
    "sweep": "sweep",
    "panel": "predict",
    "predict": "predict",
    "port": "ui",
}


@dataclass(frozen=True)
class Job:
    """One thing to do: a request without sweeps, and the configuration that it resolves to."""

    request: "Request"
    config: Config

    @property
    def workflow(self) -> str:
        if self.config["container"] != "none":
            return "contained"
        is_experiment = self.request.command == "select" and "parts" in self.config.get("experiment", {})
        return "experiment" if is_experiment else self.request.command

    @property
    def command_line(self) -> str:
        """The shell command that repeats the job into a new folder."""
        return shlex.join(["genesift", *self.request.without("out").arguments()])


@dataclass(frozen=True)
class Request:
    """A command, its overrides as typed, the user's own config folder, and a saved file to start from."""

    command: str
    words: Sequence[str] = ()
    folder: Path | None = None
    saved: Path | None = None

    def jobs(self, multirun: bool = False) -> list[Job]:
        """A job for each combination of swept values, all checked before any is run."""
        choices = [parse(word) for word in self.words]
        swept = [position for position, values in enumerate(choices) if len(values) > 1]
        if swept and not multirun:
            raise UserError(f"{self.words[swept[0]]} has several values. Add -m to run each, or write [a,b].")
        jobs = []
        for overrides in product(*choices):
            request = replace(self, words=[override.word for override in overrides])
            config = request._resolve(overrides)
            if swept and config["out"]:
                name = ",".join(overrides[position].word for position in swept).replace("/", "_")
                config["out"] = str(Path(config["out"]) / name)
                request = replace(request, words=[*request.without("out").words, f"out={config['out']}"])
            jobs.append(Job(request, config))
        return jobs

    def job(self) -> Job:
        return self.jobs()[0]

    def without(self, *sections: str) -> "Request":
        """The request less its overrides of these top-level keys."""
        return replace(self, words=[word for word in self.words if _section(word) not in sections])

    def arguments(self) -> list[str]:
        return [
            *([] if self.command == "select" else [self.command]),
            *(["--config-dir", str(self.folder)] if self.folder else []),
            *(["--config", str(self.saved)] if self.saved else []),
            *self.words,
        ]

    def _resolve(self, overrides: Sequence[Override]) -> Config:
        known = groups(self.folder)
        typed = {o.key: o.value for o in overrides if o.key in known and not isinstance(o.value, dict)}
        values = [override for override in overrides if override.key not in typed]
        saved = {key: value for key, value in _read(self.saved).items() if key not in (*typed, "out")}
        picked = {
            group: section["name"]
            for group, section in saved.items()
            if isinstance(section, dict) and section.get("name") in known.get(group, ())
        }
        picked |= typed | _implied(self.command, picked | typed, values, known, "dataset" in saved)
        for group, option in picked.items():
            check_choice(group, option, known[group])

        tree = self._compose(picked)
        _load(tree, saved)
        for override in values:
            # An experiment hands these to its parts, which check them.
            if "parts" in tree.get("experiment", {}) and _section(override.key) in ("method", "sweep"):
                continue
            self._check_owner(override, tree)
            _apply(tree, override)
        if self.command == "compare":
            tree["compare"] = self._compared(tree)
        unused = [key for key, owner in _OWNERS.items() if owner != self.command]
        return _finish({key: value for key, value in tree.items() if key not in unused})

    def _compose(self, picked: Config) -> Config:
        words = [f"{group}={option}" for group, option in picked.items()]
        if self.folder:
            words.append(f"hydra.searchpath=['file://{self.folder.absolute()}']")
            if (folder := str(self.folder.absolute())) not in sys.path:
                sys.path.append(folder)
        try:
            with initialize_config_dir(str(BUILT_IN), version_base=None):
                return OmegaConf.to_container(compose("config", words))  # type: ignore[return-value]
        except (HydraException, OmegaConfBaseException, yaml.YAMLError, ValueError) as error:
            raise UserError(f"Cannot compose the configuration: {str(error).strip()[:400]}") from error

    def _check_owner(self, override: Override, tree: Config) -> None:
        """Refuse a key that this command would silently ignore."""
        section = _section(override.key)
        if "parts" in tree.get("experiment", {}):
            return
        if _OWNERS.get(section, self.command) != self.command:
            raise UserError(f"{override.key} belongs to another command: genesift {_OWNERS[section]} …")
        if self.command == "compare" and section == "method":
            raise UserError("compare takes methods=[a,b], and their parameters as in compare.egfafs.q=500.")

    def _compared(self, tree: Config) -> Config:
        """Each compared method's whole configuration. `compare.NAME.method` makes NAME a variant of one."""
        names = tree["methods"] = list(dict.fromkeys(map(str, _as_list(tree["methods"]))))
        if not names:
            raise UserError("Name the methods to compare, as in methods=[sift,mrmr].")
        for name, changes in tree["compare"].items():
            if name not in names or not isinstance(changes, dict):
                raise UserError(
                    f"Write compare.METHOD.KEY for one of methods=[{','.join(names)}]; "
                    f"got compare.{name}.{suggest(name, names)}"
                )
        compared = {}
        for name in names:
            changes = dict(tree["compare"].get(name, {}))
            if not name.replace("-", "_").isidentifier():
                raise UserError(f"A compared method's name may hold letters, digits, _ and -; got {name!r}.")
            if "_target_" in changes:
                compared[name] = changes
                continue
            check_choice("methods", base := changes.pop("method", name), groups(self.folder)["method"])
            compared[name] = {"n_genes": "${n_genes}"} | self._compose({"method": base})["method"]
            for key, value in changes.items():
                _apply({"compare": compared}, Override(f"compare.{name}.{key}", value, "", ""), strict=True)
        return compared


def groups(folder: Path | None = None) -> dict[str, list[str]]:
    """Each group's options, the user's own included."""
    if folder and not folder.is_dir():
        raise UserError(f"--config-dir: there is no folder {folder.absolute()}")
    options: dict[str, list[str]] = {}
    for root in dict.fromkeys([BUILT_IN, (folder or BUILT_IN).resolve()]):
        for path in sorted(root.glob("*/[!_.]*.yaml")):
            group = path.parent.name
            if path.stem in options.get(group, ()):
                raise UserError(
                    f"{path} has the name of a built-in {group}, and would be ignored. Rename it."
                )
            if (BUILT_IN / group).is_dir():
                options.setdefault(group, []).append(path.stem)
    return options


def to_yaml(config: Config) -> str:
    return yaml.safe_dump(config, sort_keys=False, allow_unicode=True)


def leaves(config: Config, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each dotted key with its value."""
    for key, value in config.items():
        if isinstance(value, dict) and value:
            yield from leaves(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _implied(
    command: str, picked: Config, values: Sequence[Override], known: dict[str, list[str]], has_dataset: bool
) -> Config:
    """The options that follow from the command and the other overrides."""
    implied = {}
    given = {override.key for override in values if override.value is not None}
    for key, option in {"dataset.path": "file", "dataset.accession": "geo", "dataset.cohort": "tcga"}.items():
        if (
            key in given
            and picked.get("dataset", "demo") == "demo"
            and not (has_dataset and key != "dataset.path")
        ):
            implied["dataset"] = option
    if command == "predict":
        implied["predict"] = "default"
    if command == "sweep" and "sweep" not in picked:
        method = picked.get("method") or "egfafs"
        implied |= {"method": method, "sweep": method if method in known["sweep"] else "default"}
    return implied


def _read(saved: Path | None) -> Config:
    if saved is None:
        return {}
    if not saved.is_file():
        raise UserError(f"There is no {saved.name} in {saved.parent.absolute()}")
    try:
        content = yaml.safe_load(saved.read_bytes())
    except yaml.YAMLError as error:
        raise UserError(f"{saved} is not valid YAML: {error}") from error
    if not isinstance(content, dict):
        raise UserError(f"{saved} must hold keys and their values, as a result's config.yaml does.")
    return content


def _load(tree: Config, saved: Config) -> None:
    """Put a saved configuration over the defaults. Its method is whole, and need not be a built-in one."""
    for key, value in saved.items():
        is_whole = key == "method" and isinstance(value, dict) and "_target_" in value
        if is_whole or key in ("compare", "experiment", "sweep", "predict"):
            tree[key] = literal(value)
        elif isinstance(value, dict) and isinstance(tree.get(key), dict):
            for name, item in value.items():
                _apply(tree, Override(f"{key}.{name}", literal(item), "", ""))
        else:
            _apply(tree, Override(key, literal(value), "", ""))


def _apply(tree: Config, override: Override, strict: bool = False) -> None:
    key, node = override.key, tree
    opened = next((prefix for prefix in _OPEN if key.startswith(f"{prefix}.") and not strict), None)
    # Below an open key the rest is one name, dots and all; a compared method's name is a level of its own.
    *parents, last = key.split(".", 2) if opened else key.split(".")
    adds = bool(opened) or override.prefix.startswith("+")
    for parent in parents:
        if adds and node.get(parent) is None:
            node[parent] = {}
        if not isinstance(node.get(parent), dict):
            raise _unknown(key, tree)
        node = node[parent]
    if last not in node and not adds:
        raise _unknown(key, tree)
    if override.prefix == "~" and opened:
        node.pop(last, None)
    elif isinstance(node.get(last), dict) and isinstance(override.value, dict):
        for name, value in override.value.items():
            _apply(tree, replace(override, key=f"{key}.{name}", value=value), strict)
    elif isinstance(node.get(last), dict) and not opened:
        raise UserError(f"{key} holds several keys ({listing(node[last], 30)}): set them as {key}.KEY=VALUE.")
    else:
        node[last] = override.value


def _unknown(key: str, tree: Config) -> UserError:
    parent, known = key.rpartition(".")[0], [name for name, _ in leaves(tree)]
    beside = [name.removeprefix(f"{parent}.") for name in known if parent and name.startswith(f"{parent}.")]
    beside = [name for name in beside if name not in ("name", "_target_")]
    section = tree.get(parent)
    owner = f"{parent}={section['name']}" if isinstance(section, dict) and "name" in section else parent
    valid = (
        f"The keys of {owner} are: {listing(beside, 40)}."
        if beside
        else f"The keys are: {listing(tree, 40)}."
    )
    namesakes = [name for name in known if name.rpartition(".")[2] == key.rpartition(".")[2]]
    hint = f" Did you mean {' or '.join(namesakes)}?" if namesakes else suggest(key, [*known, *tree])
    return UserError(f"Unknown key {key}.{hint}\n{valid}")


def _finish(tree: Config) -> Config:
    try:
        config: Config = OmegaConf.to_container(OmegaConf.create(tree), resolve=True)  # type: ignore[assignment]
    except OmegaConfBaseException as error:
        raise UserError(f"Cannot resolve {error.full_key}: {str(error).splitlines()[0]}") from error
    for key in PATHS:
        section, _, name = key.rpartition(".")
        if name in (node := config[section] if section else config):
            node[name] = absolute(node[name])
    check_choice("device", config["device"], ("cpu", "cuda"))
    check_choice("container", config["container"], ("none", "cpu", "cuda"))
    Range(0, 2**32 - 1).check("seed", config["seed"])
    Range(1, optional=True).check("n_genes", config["n_genes"])
    return config


def _section(word: str) -> str:
    return word.lstrip("+~").partition("=")[0].partition(".")[0]


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]
