/** The public forges, with the variables in which their own tools look for a token. A token goes to no other host. */
export const PUBLIC_FORGES = [
  { host: "github.com", forge: "github", variables: ["GITHUB_TOKEN", "GH_TOKEN"] },
  { host: "gitlab.com", forge: "gitlab", variables: ["GITLAB_TOKEN"] },
  { host: "codeberg.org", forge: "forgejo", variables: ["CODEBERG_TOKEN"], apiUrl: "https://codeberg.org/api/v1" },
];
