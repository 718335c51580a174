// The Copy button of a badge. It is hidden until this runs, since the page works without scripts.
{
  const button = document.getElementById("copy");
  const code = document.getElementById("badge-code");
  button.hidden = false;
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(code.value);
    } catch {
      // A page that is served over plain HTTP has no clipboard API.
      code.select();
      if (!document.execCommand("copy")) return;
    }
    document.getElementById("copied").textContent = button.dataset.done;
  });
}
