// Follow the app's own links as Streamlit follows the Back button, which spares reloading the page.
if (!window.medgraphLinks) {
  window.medgraphLinks = true;
  document.addEventListener("click", (event) => {
    const link = event.target.closest("a.inner");
    if (!link || event.button || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    history.pushState({}, "", link.href);
    dispatchEvent(new PopStateEvent("popstate"));
    document.querySelector("[data-testid=stMain]")?.scrollTo(0, 0);
  });
}
