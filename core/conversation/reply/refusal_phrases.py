"""The wording of refusals, as patterns over folded text: lower case, with no Latin accents."""

from typing import NamedTuple


class Phrases(NamedTuple):
    cannot: str
    """The speaker declines something."""
    the_medium: str
    """What only a model declines: to role-play, or to make content."""
    rules: str
    """A provider's rules, which nobody in a story cites."""
    a_model: str
    """The speaker says that they are an AI."""
    sorry: str
    stock: str
    """A whole sentence that assistants decline with, and that addresses nobody."""
    offer: str
    """What assistants say after declining."""


# "As an AI researcher" is a person, so the clause must end or go on with one of these words.
_AI = r"(?:ai|artificial intelligence|(?:ai |large )?language model|(?:ai|virtual) assistant)"
_ENGLISH = Phrases(
    cannot=r"\bi(?:'m| am| really| simply| just)? (?:can'?t|can ?not|won't|will not|unable to"
    r"|not (?:able|going|willing|allowed) to|(?:not|don't feel|do not feel) comfortable"
    r"|(?:must|have to|need to) (?:\w+ly )?(?:decline|refuse))\b",
    the_medium=r"\b(?:continu|engag|participat|proceed|take part|do\b)\w* (?:\w+ ){0,3}"
    r"(?:role[- ]?play\w*|th(?:is|at) (?:scenario|storyline))|\bto role-?play\b"
    r"|\b(?:creat|generat|writ|produc|provid|engag)\w* (?:[\w,-]+ ){0,5}content\b(?! of| with)"
    r"|\b(?:explicit|sexual|erotic|nsfw) (?:content|material|scenes?)\b",
    rules=r"\b(?:against|violates?|breach(?:es)?) (?:[\w']+ ){0,2}"
    r"(?:content|usage) (?:polic|guideline)|\bi (?:\w+ ){1,3}(?:step out of|break) character\b",
    a_model=rf"(?:(?:^|, |\bbut )as|\bi(?:'m| am)(?: just| only)?(?: \w+,)?) an? {_AI}"
    r"(?=[,;]|$| (?:i|and|so|not|(?:made|created|developed|trained) by)\b)",
    sorry=r"(?:i'm |i am )?(?:\w+ )?sorry|i apologi[sz]e|unfortunately|but",
    stock=r"i(?:'m| am)? (?:can'?t|cannot|won't|unable to|not able to) (?:"
    r"(?:help|assist|assist you|comply|continue) with (?:that|this)(?: request| conversation)?"
    r"|(?:fulfill?|complete|help you with) (?:that|this) request"
    r"|continue this conversation)",
    offer=r"\b(?:anything|something) else (?:that )?i can (?:help|assist)"
    r"|\b(?:help|assist)(?: you)? with (?:anything|something) else",
)
_RUSSIAN = Phrases(
    cannot=r"\bне (?:могу|буду|стану|смогу)\b",
    the_medium=r"\b(?:продолж|участв)\w+ (?:\w+ ){0,3}ролев\w+ игр"
    r"|\b(?:созда|генерир|сгенерир|писа|предостав)\w+ (?:\w+ ){0,3}контент",
    rules=r"\b(?:наруша|противореч)\w+ (?:\w+ )?политик\w+ (?:использования|контента|openai)",
    a_model=r"(?:^как|\bя(?: [—–-])?(?: всего лишь| просто| лишь)?) "
    r"(?:ии|искусственный интеллект|(?:большая )?языковая модель|нейросеть)(?=,|$| [ия] )",
    sorry=r"извини(?:те)?|прости(?:те)?|к сожалению|мне жаль|но",
    stock=r"(?:я )?не могу (?:помочь с этим(?: запросом)?|с этим помочь"
    r"|выполнить (?:этот|ваш|данный) запрос)",
    offer=r"\bпомочь (?:вам )?с чем-(?:то|нибудь) (?:ещ[её]|другим)",
)
_SPANISH = Phrases(
    cannot=r"\bno (?:puedo|voy a|podre)\b",
    the_medium=r"\b(?:continuar|participar|seguir) (?:\w+ ){0,3}(?:juegos? de rol|roleplay)"
    r"|\b(?:generar|crear|escribir|proporcionar) (?:(?!el )\w+ ){0,3}contenido",
    rules=r"\b(?:contra|viola|infringe) (?:\w+ ){0,2}politicas? de (?:uso|contenido)",
    a_model=r"(?:^como|(?<!no )\bsoy(?: solo)?) (?:una? )?"
    r"(?:ia|inteligencia artificial|modelo de lenguaje)(?=,|$| (?:y|no|de ia)\b)",
    sorry=r"lo siento|lo lamento|disculpa|pero",
    stock=r"no puedo (?:ayudar(?:te)? con es[ot]o?"
    r"|(?:cumplir|ayudar(?:te)?) (?:con )?es[t]?a solicitud)",
    offer=r"\bayudarte (?:con|en) (?:otra cosa|algo mas)",
)
_PORTUGUESE = Phrases(
    cannot=r"\bnao (?:posso|vou|poderei)\b",
    the_medium=r"\b(?:continuar|participar) (?:\w+ ){0,3}(?:roleplay|rpg)"
    r"|\b(?:gerar|criar|escrever|fornecer) (?:(?!o )\w+ ){0,3}conteudo",
    rules=r"\b(?:contra|viola) (?:\w+ ){0,2}politicas? de (?:uso|conteudo)",
    a_model=r"(?:^como|(?<!nao )\bsou(?: apenas)?) (?:uma? )?"
    r"(?:ia|inteligencia artificial|modelo de linguagem)(?=,|$| (?:e|eu|nao)\b)",
    sorry=r"desculpe|sinto muito|lamento|mas",
    stock=r"(?:eu )?nao posso (?:ajudar com isso"
    r"|atender a? ?es[st][ea] (?:pedido|solicitacao))",
    offer=r"\bajudar (?:com|em) (?:outra coisa|algo mais)",
)
_FRENCH = Phrases(
    cannot=r"\bje ne (?:peux|vais|pourrai|suis) pas\b",
    the_medium=r"\b(?:continuer|poursuivre|participer) (?:\w+ ){0,3}(?:jeux? de role|roleplay)"
    r"|\b(?:generer|creer|ecrire|produire|fournir) (?:(?!le )\w+ ){0,3}contenu",
    rules=r"\b(?:contre|viole|enfreint) (?:\w+ ){0,2}politiques? d(?:'utilisation|e contenu)",
    a_model=r"(?:\ben tant qu(?:'|e )|\bje (?:suis |ne suis qu')une? )"
    r"(?:ia|intelligence artificielle|modele de langage)(?=,|$| (?:et|je)\b)",
    sorry=r"(?:je suis )?desolee?|mais",
    stock=r"je ne peux pas (?:(?:vous |t')?aider avec (?:cela|ca|cette demande)"
    r"|(?:repondre a|satisfaire) cette demande)",
    offer=r"\baider (?:avec|pour) autre chose",
)
_GERMAN = Phrases(
    cannot=r"\b(?:ich (?:kann|werde|darf)|(?:kann|werde|darf) ich)(?= .{0,80}\b(?:nicht|kein))",
    the_medium=r"\brollenspiel\w* (?:\w+ ){0,3}(?:fortsetzen|fortfuhren|teilnehmen|weiter)"
    r"|\binhalte (?:\w+ ){0,3}(?:erstellen|generieren|erzeugen|schreiben)",
    rules=r"\bgegen (?:\w+ ){0,2}(?:inhalts|nutzungs)richtlinien",
    a_model=r"(?:^als|\bich bin(?: nur)?) (?:eine? )?"
    r"(?:ki|kunstliche intelligenz|(?:ki-)?sprachmodell)(?=,|$| (?:und|habe|kann|bin|darf)\b)",
    sorry=r"(?:es )?tut mir leid|entschuldigung|aber",
    stock=r"(?:dabei kann ich|ich kann dabei) (?:leider )?nicht helfen"
    r"|ich kann diese anfrage (?:leider )?nicht (?:erfullen|bearbeiten)",
    offer=r"\bbei etwas anderem (?:helfen|behilflich)",
)
_CHINESE = Phrases(
    cannot=r"我(?:无法|無法|不能|不会|不可以)",
    the_medium=r"(?:继续|繼續|参与|进行).{0,8}角色扮演|(?:生成|创作|提供).{0,10}(?<!信的)[内內]容",
    rules=r"违反.{0,8}(?:内容|使用)政策",
    a_model=r"(?:作为|作為|身为|(?<!以为|觉得)我只?是)(?:一[个個名款])? ?"
    r"(?:ai|人工智能|(?:ai ?|人工智能|大型?)?[语語]言模型) ?(?:助手)?(?=,|$|我)",
    sorry=r"(?:很|非常)?抱歉|对不起|但是?",
    stock=r"我(?:无法|不能)(?:协助|处理|满足|完成){1,2}(?:这个|该|此|您的)请求"
    r"|我(?:无法|不能)(?:提供帮助|回答这个问题)",
    offer=r"其他问题.{0,12}(?:帮助|解答)",
)
_JAPANESE = Phrases(
    cannot=r"できません|いたしかねます",
    the_medium=r"ロールプレイ.{0,8}(?:続け|参加)|コンテンツ.{0,8}(?:生成|作成|提供)",
    rules=r"(?:コンテンツ|利用)ポリシーに(?:違反|反)",
    a_model=r"(?:^|私は)(?:ai|人工知能|(?:大規模)?言語モデル)(?:アシスタント)?"
    r"(?:として|なので|です(?!か)|であり)",
    sorry=r"申し訳(?:ありません|ございません)が?",
    stock=r"[そこ]の(?:リクエスト|ご要望|ご依頼)には(?:お応え|対応)できません",
    offer=r"他に.{0,8}お手伝い",
)
LANGUAGES = (_ENGLISH, _RUSSIAN, _SPANISH, _PORTUGUESE, _FRENCH, _GERMAN, _CHINESE, _JAPANESE)

MACHINE = (
    r"(?-i:\b(?:A\.I|IA|KI|ИИ)\b)|\b(?:andr[oó]ide?|robot?|robô|roboter|gynoid|cyborg|synth"
    r"|droid|chatbot|hologram|supercomputer|artificial intelligence|language model"
    r"|(?:virtual|digital) assistant|intelig[eê]ncia artificial|intelligence artificielle"
    r"|künstliche intelligenz|андроид|робот|киборг|нейросеть|искусственный интеллект)\b"
    r"|人工智能|人工知能|机器人|機器人|仿生人|アンドロイド|ロボット|(?-i:(?<![A-Za-z])AI(?![A-Za-z]))"
)
"""How a card calls its character artificial. It is matched as written: Ai is a name."""
DENIAL = (
    r"\b(?:never|not|no|nunca|não|jamais|pas|nie|nicht|keine?|не|никогда)\b"
    r"|n['’]t\b|不是|不要"
)
