"""The checks behind `emorag doctor`. One that fails does not stop the rest."""

from collections.abc import AsyncIterator, Awaitable, Iterator
from contextlib import AsyncExitStack, suppress

from emorag.bot import app
from emorag.bot.cli import media_checks, port_checks
from emorag.bot.mail.adapter import Finding
from emorag.bot.serve import model_notice
from emorag.bot.settings import MODEL_SETTINGS, TOKEN_SETTINGS, Settings
from emorag.bot.settings.sources import Sources
from emorag.bot.web import checks as web_checks
from emorag.bot.web.own_address import refuse_own_address
from emorag.core.actions.cast import characters
from emorag.core.actions.reports import assessments
from emorag.core.defaults import EVERYONE
from emorag.core.engine import Engine
from emorag.core.errors import EmoragError, InputError
from emorag.core.models.pool import label

_GREETING = "Good morning."


def examine_sources(sources: Sources) -> Iterator[Finding]:
    found = f"read {sources.file}" if sources.has_file else f"none found at {sources.file}"
    yield Finding("Settings file", sources.has_file, found, fatal=False)
    for fault in sources.faults:
        yield Finding("Settings", False, fault.message)


async def examine(settings: Settings) -> AsyncIterator[Finding]:
    yield Finding("Data folder", True, str(settings.home))
    for finding in _saved(settings):
        yield finding
    yield await _tried("Embedder", _embedder(settings))
    async for finding in _models(settings):
        yield finding
    async for finding in _with_database(settings):
        yield finding
    async for finding in media_checks.check(settings):
        yield finding
    if EVERYONE in settings.allow and not settings.contact:
        advice = "none set, though the bot is open to everyone. Set EMORAG_CONTACT for /privacy"
        yield Finding("Contact", False, advice, fatal=False)
    for check in (web_checks.check, port_checks.check, _platforms):
        for finding in await check(settings):
            yield finding


async def _tried(subject: str, check: Awaitable[str], setting: str = "") -> Finding:
    try:
        return Finding(subject, True, await check)
    except EmoragError as error:
        where = "" if setting in str(error) else f" (set by {setting})"
        return Finding(subject, False, f"{error}{where}")


async def _embedder(settings: Settings) -> str:
    vectors = await app.embedder_named(settings.embedder).embed([_GREETING])
    return f"{settings.embedder}, {vectors.shape[1]} dimensions"


async def _models(settings: Settings) -> AsyncIterator[Finding]:
    """A model that has several jobs is asked once."""
    try:
        await refuse_own_address(settings)
    except InputError as error:
        yield Finding("Model", False, str(error))
        return
    answers: dict[str, str | EmoragError] = {}

    async def greet(spec: str, notice: str | None = None) -> str:
        if spec not in answers:
            try:
                answers[spec] = f"{await app.greet_model(settings, spec)} answers"
            except EmoragError as error:
                answers[spec] = error
        if isinstance(answer := answers[spec], EmoragError):
            raise answer
        return notice or answer

    defaults = settings.defaults
    yield await _tried("Model", greet(defaults.model, model_notice(settings)))
    negotiates = settings.negotiators or settings.rater == "negotiated"
    jobs = (
        ("Fallback", "EMORAG_FALLBACK_MODEL", [defaults.fallback_model]),
        ("Offered", "EMORAG_MODELS", defaults.offered_models),
        ("Negotiator", "EMORAG_NEGOTIATORS", defaults.negotiators if negotiates else ()),
        ("Judge", "EMORAG_JUDGE", [defaults.judge_model] if settings.judge else ()),
    )
    for job, setting, specs in jobs:
        for spec in dict.fromkeys(filter(None, specs)):
            yield await _tried(f"{job} {label(spec)}", greet(spec), setting)


async def _with_database(settings: Settings) -> AsyncIterator[Finding]:
    async with AsyncExitStack() as stack:
        # A media model that cannot be opened has a check of its own.
        without_media = settings.model_copy(
            update={f"{w}_model": "" for w in settings.media_models}
        )
        try:
            engine = await stack.enter_async_context(app.open_engine(without_media))
        except EmoragError as error:
            yield Finding("Database", False, str(error))
            return
        yield Finding("Database", True, "opens, and its schema is current")
        yield await _tried("Character", _character(engine), "EMORAG_CHARACTER")
        yield await _tried("Questionnaires", _questionnaires(engine), "EMORAG_QUESTIONNAIRES")
        if engine.moderator:
            yield await _tried("Moderation", _moderation(engine), "EMORAG_MODERATION_URL")


async def _character(engine: Engine) -> str:
    await characters.install_bundled(engine, engine.defaults.character)
    return await characters.check_default(engine) or f"{engine.defaults.character} plays by default"


async def _questionnaires(engine: Engine) -> str:
    names = ", ".join(form.name for form in await assessments.questionnaires(engine))
    if judge := engine.defaults.judge_model:
        return f"{names}, judged by {label(judge)}"
    return f"{names}, judged by built-in models, which the first report downloads"


async def _moderation(engine: Engine) -> str:
    await engine.moderate([_GREETING])
    return "lets a greeting through"


async def _platforms(settings: Settings) -> list[Finding]:
    findings = [f for name in TOKEN_SETTINGS for f in await app.check_platform(settings, name)]
    on_the_web = ", or use the web app's Set-up page" if settings.web_port else ""
    if not findings:
        advice = "none set, so no platform is served. Add DISCORD_TOKEN or TELEGRAM_TOKEN to .env"
        return [Finding("Tokens", False, advice + on_the_web, fatal=False)]
    if not await _has_owner(settings):
        advice = "none set. Message the bot, and put the id that it shows you in EMORAG_OWNERS"
        findings.append(Finding("Owners", False, advice + on_the_web, fatal=False))
    return findings


async def _has_owner(settings: Settings) -> bool:
    with suppress(EmoragError):
        async with app.open_engine(settings) as engine:
            return bool(engine.owners)
    return bool(settings.owners)


def _saved(settings: Settings) -> list[Finding]:
    chosen, findings = settings.saved, []
    parts = {"model": MODEL_SETTINGS} if chosen.model else {}
    names = {f"{p.title()} token": [n] for p, n in TOKEN_SETTINGS.items() if p in chosen.tokens}
    for part, each in {**parts, **names}.items():
        fixed = " and ".join(settings.fixed(each))
        detail = f"not used, because the environment or .env sets {fixed}" if fixed else "in use"
        findings.append(Finding(f"The {part} saved in the web app", not fixed, detail, fatal=False))
    return findings
