"""Turns the `[stores]`, `[compressions]` and `[launches]` of a configuration into table rows."""

from collections.abc import Mapping
from typing import Any

from checks.config import CompressionKeys, Config, LaunchKeys, RoleKeys, StoreKeys
from checks.model.cells import Launch, Role
from checks.mxnet.launches import LAUNCHES
from checks.mxnet.stores import CompressionKind, Offer, Source, StoreKind

Keys = Mapping[str, Any]


def configured_store(name: str, table: Keys, found: StoreKind | None) -> StoreKind:
    """What was `found` of it in the tree stands for the keys that are left out."""
    defaults: dict[str, Any] = {"create": found.create if found else name}
    if found:
        defaults |= {"launch": found.launch, "offers": found.offers}
        defaults["synchronous"] = found.is_synchronous
    keys = StoreKeys(**{**defaults, **table})
    variables = tuple(keys.environment.items())
    return StoreKind(
        name,
        keys.create,
        found.words if found else (keys.create.lower(),),
        environment=variables,
        switches=variables,
        launch=keys.launch,
        is_synchronous=keys.synchronous,
        needs_cards=keys.needs_gpus,
        offers=tuple(map(Offer, keys.offers)),
        classes=found.classes if found else (),
        is_backend=bool(found and found.is_backend),
        needs_build=bool(found and found.needs_build),
        source=Source.CONFIGURED,
    )


def configured_compression(name: str, table: Keys, is_native: bool) -> CompressionKind:
    keys = CompressionKeys(**table)
    settings = tuple(keys.settings.items())
    return CompressionKind(name, keys.stores, settings, keys.residual, needs_build=is_native)


def launch_named(config: Config, name: str) -> Launch:
    """One of the configuration's own."""
    keys = LaunchKeys(**config.launches[name])
    start = LAUNCHES[keys.extends] if keys.extends else Launch(name, ())
    roles = {role.name: role for role in start.roles}
    for role, table in keys.roles.items():
        own, old = RoleKeys(**table), roles.get(role)
        roles[role] = Role(
            role,
            old.count if old and "count" not in table else own.count,
            (*(old.environment if old else ()), *own.environment.items()),
            table.get("tests", bool(old and old.runs_tests)),
            own.module,
        )
    return Launch(name, tuple(roles.values()), (*start.environment, *keys.environment.items()))
