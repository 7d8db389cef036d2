// The panel that shows one protein.

class Panel {
  dialog = byId("panel");
  #wanted = null;

  /** `opening` is false when the panel only follows the table, and so must stay shut if it is. */
  async show(protein, opening) {
    if (!opening && !this.dialog.open) return;
    this.#wanted = protein;
    const { domainScores, calls } = await readEvidence(protein);
    if (this.#wanted !== protein) return; // A later choice overtook this one.
    const parts = [
      text("p.muted", [protein.description, counted(protein.length, "residue")].filter(Boolean).join(" · ")),
      protein.note !== "" && text("p.notice", protein.note),
      protein.length > 0 && drawing(protein),
      partList(protein, domainScores),
      ...models.map((model, n) => verdict(model, protein.calls[n], calls[n])),
    ];
    byId("protein-id").textContent = protein.id;
    byId("protein").replaceChildren(...parts.filter(present));
    byId("protein").scrollTop = 0;
    if (opening && !this.dialog.open) this.#open();
  }

  #open() {
    if (matchMedia("(max-width: 1000px)").matches) this.dialog.showModal();
    else this.dialog.setAttribute("open", ""); // Unlike show(), this leaves the focus in the table.
  }
}
