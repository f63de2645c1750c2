/** Says why autoloop cannot run on this system, or returns `undefined`. */
export function findPlatformProblem(): string | undefined {
  if (process.platform !== "win32") return undefined;
  return "autoloop does not run on Windows itself. Run `wsl --install`, and install Node and autoloop inside WSL2: https://learn.microsoft.com/windows/wsl/install";
}
