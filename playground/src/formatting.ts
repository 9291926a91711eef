// Text formatting functions shared by the views.

export function formatCount(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function formatTestName(index: number): string {
  return `T${index + 1}`;
}

export function getBaseName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}
