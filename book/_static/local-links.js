// JupyterLab cannot follow a file: link. So a notebook that is downloaded from a book on disk shows each page's
// address as text. The scripts that `launch.write_launch_files` writes call this.

function replaceLocalLinks(notebookJson, placeholder) {
  if (location.protocol !== "file:") return notebookJson;
  const link = new RegExp(`\\[([^\\][]*)\\]\\((${placeholder}[^)]*)\\)`, "g");
  return notebookJson.replace(link, "$1 (open `$2` in your browser)");
}
