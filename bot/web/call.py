"""A page's route, and what its handler is given: who asks, in which place, and for what."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal, TypeAlias
from urllib.parse import quote, unquote, urlencode

from aiohttp import web
from aiohttp.helpers import content_disposition_header

from emorag.bot.web import rendering
from emorag.bot.web.answers import Answer
from emorag.bot.web.fields import Fields, whole_number
from emorag.bot.web.site import Site
from emorag.core.actions.account import places
from emorag.core.actions.account.logins import Credential
from emorag.core.actions.account.places import Channel
from emorag.core.actions.account.private_play import Access
from emorag.core.actions.admin import access
from emorag.core.actions.caller import Caller, is_admin, is_owner
from emorag.core.actions.cast import characters, copies
from emorag.core.cast.character import Character
from emorag.core.cast.outline import Outline
from emorag.core.engine import Engine
from emorag.core.text.language import Text

Handler: TypeAlias = Callable[["Call"], Awaitable[web.StreamResponse]]
KIB, MIB = 2**10, 2**20
OWN, EVERYWHERE = "me", "everywhere"
NAMES = {OWN: Text("Your own chats"), EVERYWHERE: Text("Every community")}
LAST_CHARACTER = "character"
"""The cookie that names whom the person last talked to."""
CHOSEN_PLACE = "place"
"""The cookie that names where the person last put "Looking at"."""


@dataclass(frozen=True)
class Where:
    at: str
    """`OWN`, `EVERYWHERE` or a community's id."""
    name: str | Text
    caller: Caller
    is_admin: bool
    channels: Sequence[Channel] = ()
    channel: Channel | None = None

    @property
    def is_community(self) -> bool:
        return self.at not in NAMES


async def locate(site: Site, caller: Caller, at: str, conversation: str) -> Where:
    """The place that an address's `at` and `in` name. `caller` stands in their own private one."""
    if at == OWN:
        if conversation and (there := await places.in_own_story(site.engine, caller, conversation)):
            return Where(at, Text("A branch or story of yours"), there, True)
        return Where(at, NAMES[at], caller, True)
    if at == EVERYWHERE:
        return Where(at, NAMES[at], places.everywhere(site.engine, caller), True)
    ask = partial(site.membership, at, conversation)
    caller, channels = await places.enter(site.engine, caller, at, conversation, ask)
    chosen = next((each for each in channels if each.place == caller.place), None)
    admin = await is_admin(site.engine, caller)
    return Where(at, await site.name_of(at), caller, admin, channels, chosen)


@dataclass(frozen=True)
class Call:
    site: Site
    request: web.Request
    answer: Answer
    login: Credential
    caller: Caller
    where: Where
    """The place that the person has chosen. On their own pages, `caller` is not in it."""
    fields: Fields
    """The form of a POST, or the query of a GET."""
    kept: Mapping[str, str]
    """The part of the query that names the place, which every link carries on."""
    private: Access
    is_in_place: bool = False
    """Whether the screen is about the chosen place, and is not one of the person's own."""

    @property
    def engine(self) -> Engine:
        return self.site.engine

    @property
    def is_owner(self) -> bool:
        return is_owner(self.engine, self.caller)

    @property
    def chosen_place(self) -> str:
        """It can differ from `where` after a link to another place. Empty if none was chosen."""
        return unquote(self.request.cookies.get(CHOSEN_PLACE, ""))

    def chat_with(self, character: Character | Outline) -> str:
        """The address of the person's own chat with the character, or empty if they have none."""
        own_id = character.id
        if self.where.is_community and not character.shared_canon:
            own_id = self.private.borrowed.get(character.key, "")
        return self.url(f"/chat/{quote(own_id)}") if own_id and self.private.is_open else ""

    async def count(self, costly: bool) -> None:
        """Counts the request against the person's rate limit."""
        await access.count_request(self.engine, self.caller, costly)

    def in_path(self, name: str) -> str:
        return self.request.match_info[name]

    def number_in_path(self, name: str) -> int:
        return whole_number(self.in_path(name))

    def url(self, path: str, **query: object) -> str:
        """An address in the same place. Empty values are left out."""
        wanted = {name: value for name, value in {**self.kept, **query}.items() if value}
        return f"{path}?{urlencode(wanted, safe=':')}" if wanted else path

    def from_the_chat(self, path: str, story: int | None, **query: object) -> str:
        """A link from a chat to what is remembered there, which a separate story keeps apart."""
        chat = places.alone_with(self.caller, self.in_path("character")).place.conversation
        return self.url(path, at=OWN, **{"in": story and chat}, **query)

    def version_of(self, character: Character | Outline) -> str:
        """A place's copy has the key of its original, and counts its revisions from the start."""
        return f"{character.key}.{character.revision}{'c' * bool(character.owner)}"

    def picture_of(self, character: Character | Outline, face: str = "") -> str:
        """The address changes with the character, so that a browser may keep the picture."""
        at = self.where.at if self.caller is self.where.caller else OWN
        query = urlencode({"at": at, "v": self.version_of(character)}, safe=":")
        part = f"/faces/{face}" if face else ""
        return f"/characters/{quote(character.id)}{part}/picture?{query}"

    async def html(self, template: str, **context: object) -> str:
        shared = {"call": self, "url": self.url, "where": self.where}
        return await rendering.render(self.request, template, **shared, **context)

    async def page(self, template: str, **context: object) -> web.Response:
        """A page with a character in its address is told of the copies that hide an original."""
        if self.is_in_place and (character_id := self.request.match_info.get("character")):
            found = await copies.of(self.engine, self.caller, character_id)
            context["copies"] = [(each, await self._name_of(each.community)) for each in found]
        return web.Response(text=await self.html(template, **context), content_type="text/html")

    async def _name_of(self, community: str) -> str | Text:
        is_own = community == self.caller.person.id
        return NAMES[OWN] if is_own else await self.site.name_of(community)

    async def done(self, notice: str = "", go: str | None = None) -> web.StreamResponse:
        """Ends a form. The browser goes to `go`, or else shows its page afresh."""
        return await self.answer.end({"done": notice, "go": go})

    async def fill(
        self, element: str, template: str, afresh: bool = False, **context: object
    ) -> web.StreamResponse:
        """Ends a form by putting the template into the element with that id."""
        html = await self.html(template, **context)
        return await self.answer.end({"done": "", "fill": element, "html": html, "afresh": afresh})

    async def character_asked_for(self) -> tuple[Character, list[Outline]]:
        """For a screen about one character. Also returns the others that could be chosen."""
        cast = await cast_of(self.engine, self.caller)
        last = unquote(self.request.cookies.get(LAST_CHARACTER, ""))
        usual = last if self.where.at == OWN and last in (each.id for each in cast) else ""
        typed = self.fields.text("character", usual)
        return await characters.find(self.engine, self.caller, typed), cast


async def cast_of(engine: Engine, caller: Caller) -> list[Outline]:
    """Those who can be played where the caller is."""
    return [each for each, plays in await characters.gallery(engine, caller) if plays]


def download(data: bytes, name: str) -> web.Response:
    """The name may be anyone's text, so the library quotes it."""
    disposition = content_disposition_header("attachment", filename=name)
    headers = {"Content-Disposition": disposition}
    return web.Response(body=data, content_type="application/octet-stream", headers=headers)


@dataclass(frozen=True)
class Route:
    """It stands above its handler. Every route needs a log-in. The actions check the rest."""

    method: Literal["GET", "POST"]
    path: str
    place: Literal["chosen", "own"] = "chosen"
    """Where the caller stands."""
    cost: Literal["usual", "none", "search", "model"] = "usual"
    """Usually only a POST counts against the person's rate limit."""
    most_bytes: int = 256 * KIB
    stops_with_client: bool = False
    """Otherwise a change is finished even if the browser has gone."""

    def __call__(self, handler: Handler) -> Handler:
        ROUTES[self] = handler
        return handler


ROUTES: dict[Route, Handler] = {}
