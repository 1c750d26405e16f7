"""Work every control of the interactive figures on a page, as a reader with a keyboard would."""

from playwright.sync_api import TimeoutError

# What a figure draws, leaving out the controls' own read-outs and the description in words.
DRAWING = """(figure) => [...figure.querySelectorAll('.pl-drawing, .pl-cards, .pl-equation')]
    .map((el) => el.outerHTML).join('')"""


def _work(figure, control):
    """Press a key on a control. Returns the drawing before that, and a function that undoes it."""
    kind = control.get_attribute("type")
    if kind == "range":
        value = control.input_value()
        far = control.evaluate("el => el.value - el.min > el.max - el.value")
        key, undo = "Home" if far else "End", lambda: control.fill(value)
    elif kind == "radio":
        group = control.locator("xpath=ancestor::*[@role='radiogroup'][1]")
        chosen = group.locator("input:checked").element_handle()
        if control.is_checked():
            group.locator("input:not(:checked)").first.press("Space")
        key, undo = "Space", lambda: chosen.press("Space")
    elif kind == "checkbox":
        key, undo = "Space", lambda: control.press("Space")
    elif kind == "button":
        key, undo = "Space", lambda: control.get_attribute("aria-label") == "Pause" and control.press("Space")
    else:  # a point that can be dragged
        key, undo = "ArrowLeft", lambda: control.press("ArrowRight")
    before = figure.evaluate(DRAWING)
    control.press(key)
    return before, undo


def idle_controls(page, patience=10, within="body"):
    """The controls that changed nothing in their figure's drawing within `patience` seconds."""
    idle = []
    for figure in page.locator(f"{within} .pl-figure").all():
        title, handle = figure.get_attribute("aria-label"), figure.element_handle()
        controls = figure.locator("input, button, select, [role=slider]").all()
        assert controls, f"the figure {title!r} has no control"
        for control in controls:
            before, undo = _work(figure, control)
            changed = f"([figure, before]) => ({DRAWING})(figure) !== before"
            try:
                page.wait_for_function(changed, arg=[handle, before], timeout=1000 * patience)
            except TimeoutError:
                idle.append(f"{title}: {control.evaluate('el => el.ariaLabel ?? el.parentNode.textContent')}")
            undo()
    return idle
