"""A compiler's routes for processors other than its baseline one. They are named ROUTE@CPU."""

HOST_LACKS = "this processor cannot run"
"""Starts the reason with which such a route declines. That is no loss of support."""


def on_processor(route: str, cpu: str) -> str:
    return f"{route}@{cpu}" if cpu else route


def split_route(route: str) -> tuple[str, str]:
    """The route, and its processor if it names one."""
    name, _, cpu = route.partition("@")
    return name, cpu
