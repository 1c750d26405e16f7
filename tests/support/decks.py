"""Step through a reveal.js deck, and say what is wrong with each slide."""

FAULTS = r"""() => {
    const slide = Reveal.getCurrentSlide(), frame = document.querySelector(".slides").getBoundingClientRect();
    const faults = new Set(), slack = 2 * Reveal.getScale();
    const sticksOut = (box, limit) => box.width > 0 && slack < Math.max(
        limit.left - box.left, box.right - limit.right, limit.top - box.top, box.bottom - limit.bottom);
    for (const el of slide.querySelectorAll("h1, h2, p, li, table, pre code, .katex-html > span, .fitted")) {
        if (el.closest(".notes, .pl-figure")) continue;
        const range = document.createRange();
        range.selectNodeContents(el);
        const box = (el.matches("h2, code") ? range : el).getBoundingClientRect();
        const column = el.closest(".words")?.getBoundingClientRect() ?? frame;
        const floor = el.closest(".slide-body")?.getBoundingClientRect().bottom ?? frame.bottom;
        if (sticksOut(box, { left: column.left, right: column.right, top: frame.top, bottom: floor }))
            faults.add(`overflows: ${el.textContent.trim().slice(0, 30)}`);
    }
    const scale = slide.querySelector(".fitted")?.style.getPropertyValue("--scale");
    const least = slide.querySelector(".pl-figure") ? 0.75 : 0.9;
    if (scale !== undefined && !(scale >= least))
        faults.add(`its output is shrunk to ${(+scale).toFixed(2)}`);
    if (!(slide.dataset.notes ?? slide.querySelector(".notes p")?.textContent)) faults.add("has no notes");
    if (slide.querySelector('.math:not(:has(.katex)), .katex-error, [mathcolor="#cc0000"]'))
        faults.add("has a formula that was not drawn");
    if (/\$|:::|^Output:/m.test(slide.innerText)) faults.add("shows markup as text");
    if (slide.querySelector(".pl-figure > img")) faults.add("has a figure that did not come alive");
    return [...faults].map((fault) => `${slide.querySelector("h1, h2").textContent}: ${fault}`);
}"""
TWO_FRAMES = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


def slides(page):
    """Show each slide in turn, and yield its number once it has settled."""
    page.wait_for_function("window.Reveal?.isReady()")
    for number in range(page.evaluate("Reveal.getTotalSlides()")):
        page.evaluate(f"Reveal.slide({number})")
        page.evaluate(f"{TWO_FRAMES}.then(() => document.fonts.ready).then(() => {TWO_FRAMES})")
        yield number
