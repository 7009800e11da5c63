"""A program that talks to the API through OpenAI's own client."""

import openai

from emorag.core.actions.account import keys
from emorag.core.actions.caller import Caller
from tests.support.club import MARA, dm


def user(text):
    return {"role": "user", "content": text}


def assistant(text):
    return {"role": "assistant", "content": text}


def system(text):
    return {"role": "system", "content": text}


async def key_of(club, person=MARA):
    return (await keys.create(club.engine, Caller(person, dm(person))))[0]


def client_for(club, key):
    return openai.AsyncOpenAI(base_url=f"{club.address}/v1", api_key=key, max_retries=0)


async def ask(client, *messages, **more):
    return await client.chat.completions.create(model="holmes", messages=messages, **more)


async def said(client, *messages, **more):
    return (await ask(client, *messages, **more)).choices[0].message.content
