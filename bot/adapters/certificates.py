"""Which certificates the platforms' connections trust."""

import ssl

import truststore


def trusted() -> ssl.SSLContext | bool:
    """Python from python.org has no certificates on macOS, so there the system's are used.

    They are not used everywhere, because on Linux truststore reads them for each connection.
    True stands for aiohttp's default.
    """
    if ssl.get_default_verify_paths().cafile:
        return True
    return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
