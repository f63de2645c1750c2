/** A part of a URL's path, since a goal's name may be in any script. One that is malformed stays, and names nothing. */
export function decodeSegment(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}
