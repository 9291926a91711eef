// A handout is a copy of the page that has a course of its own instead of the built-in one.

const COURSE_ELEMENT_ID = "course";

/** The TOML sources of the lessons that this page embeds, if it is a handout. */
export const handoutLessonTexts: string[] | undefined =
  JSON.parse(document.getElementById(COURSE_ELEMENT_ID)?.textContent ?? "null") ?? undefined;

/** Returns the HTML of a handout with the lessons `texts`. Its scripts are unchanged, so their hashes remain valid. */
export function createHandout(texts: string[]): string {
  const head = originalHeadElements.filter(({ id }) => id !== COURSE_ELEMENT_ID).map(({ outerHTML }) => outerHTML);
  // Without `<`, no lesson can end the element.
  const course = JSON.stringify(texts).replaceAll("<", "\\u003c");
  return `<!doctype html>
<html lang="en"><head>${head.join("")}<script id="${COURSE_ELEMENT_ID}" type="application/json">${course}</script></head>
<body><div id="page"></div>${document.querySelector("noscript")?.outerHTML ?? ""}</body></html>
`;
}
