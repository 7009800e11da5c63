"""Telegram's constants and limits, as its stand-in applies them."""

BOT = {"id": 42, "is_bot": True, "first_name": "Emorag", "username": "Emorag_bot"}
ADMIN_RIGHTS = (
    "can_be_edited is_anonymous can_manage_chat can_delete_messages can_manage_video_chats "
    "can_restrict_members can_promote_members can_change_info can_invite_users can_post_stories "
    "can_edit_stories can_delete_stories"
)


def utf16_length(text):
    return len(text.encode("utf-16-le")) // 2


def chat_of(update):
    event = next((value for value in update.values() if isinstance(value, dict)), {})
    return event.get("message", event).get("chat", {}).get("id")


def actions(body):
    rows = body.get("reply_markup", {}).get("inline_keyboard", [])
    return {button["text"]: button["callback_data"] for row in rows for button in row}
