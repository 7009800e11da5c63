"""`emorag login` and `emorag key`."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

import typer

from emorag.bot.cli.shell import (
    DEFAULT_USER,
    Json,
    User,
    emit,
    execute,
    operator,
    terminal_person,
    with_engine,
)
from emorag.core.errors import InputError

if TYPE_CHECKING:
    from emorag.bot.settings import Settings
    from emorag.core.actions.account.logins import Credential
    from emorag.core.engine import Engine

app = typer.Typer()
key_app = typer.Typer(help="Keys for the OpenAI-compatible API.", no_args_is_help=True)
app.add_typer(key_app, name="key")


@app.command()
def login(
    user: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Log in as this terminal user, with a player's rights."),
    ] = None,
    revoke: Annotated[
        bool, typer.Option("--revoke", help="Log them out of every browser instead.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Print a one-time link to the web app. By default it logs in as the owner."""
    from emorag.bot.app import open_engine
    from emorag.bot.words.results import login_link
    from emorag.core.actions.account import logins
    from emorag.core.text.language import say_count

    async def work(settings: "Settings") -> None:
        caller, address = operator(user=user or DEFAULT_USER), settings.web_address
        async with open_engine(settings) as engine:
            if revoke:
                count = await logins.log_out_everywhere(engine, caller)
                browsers = say_count("1 browser", "{count} browsers", count)
                emit(as_json, {"revoked": count}, f"Logged out of {browsers}.")
            elif address:
                url = login_link(address, await logins.make_link(engine, caller, user is None))
                emit(as_json, {"url": url}, url)
            else:
                raise InputError("The web app is off. Set EMORAG_WEB_PORT in .env.")

    execute(work)


@key_app.command("create")
def create_key(
    user: User = DEFAULT_USER,
    label: Annotated[str, typer.Option(metavar="TEXT", help="What the key is for.")] = "",
    as_json: Json = False,
) -> None:
    """Print a new API key for a terminal user. It is shown only this once."""
    from emorag.core.actions.account import keys

    async def work(engine: "Engine") -> None:
        secret, key = await keys.create(engine, operator(user=user), label)
        emit(as_json, {"key": secret, **_about(key)}, secret)

    with_engine(work)


@key_app.command("list")
def list_keys(
    user: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this terminal user's.")
    ] = None,
    as_json: Json = False,
) -> None:
    """List everyone's API keys, without the keys themselves."""
    from emorag.core.actions.account import keys

    async def work(engine: "Engine") -> None:
        for key in await keys.listed(engine, operator()):
            if user is None or key.person.id == terminal_person(user).id:
                emit(as_json, _about(key), "  ".join(map(str, _about(key).values())))

    with_engine(work)


@key_app.command("revoke")
def revoke_key(
    which: Annotated[str, typer.Argument(metavar="ID", help="Its number, or the key itself.")],
    as_json: Json = False,
) -> None:
    """Revoke an API key."""
    from emorag.core.actions.account import keys

    async def work(engine: "Engine") -> None:
        number = int(which) if which.isdecimal() else (await keys.holder(engine, which)).id
        await keys.revoke(engine, operator(), number)
        emit(as_json, {"revoked": number}, f"Key {number} is revoked.")

    with_engine(work)


def _about(key: "Credential") -> dict[str, object]:
    made = datetime.fromtimestamp(key.made_at, UTC).date().isoformat()
    person = {"person": key.person.id, "name": key.person.name}
    return {"id": key.id, **person, "made": made, "label": key.label}
