"""Renders the HTML pages. They run no script and load no resource."""

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.responses import HTMLResponse

SECURITY_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",  # the setup URL contains a token
    "Cache-Control": "no-store",
}

_TEMPLATES = Environment(loader=PackageLoader("goesred_bot.web"), autoescape=True, undefined=StrictUndefined)


def render_page(template_name: str, status: int = 200, /, **variables: object) -> HTMLResponse:
    return HTMLResponse(_TEMPLATES.get_template(template_name).render(variables), status, SECURITY_HEADERS)
