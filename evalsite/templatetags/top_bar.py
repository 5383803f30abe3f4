from django import template

from evalsite.steps import STEPS, place_of
from judgments.core.decisions import Mode

register = template.Library()


@register.inclusion_tag("parts/path.html", takes_context=True)
def the_path(context: template.RequestContext) -> dict[str, object]:
    request, purpose = context.request, context.get("purpose")
    is_signing = "ready" in request.GET or getattr(purpose, "mode", None) == Mode.ENFORCE
    step, section = place_of(request.path_info, is_signing)
    return {"steps": STEPS, "this_step": step, "this_section": section}
