// Small behaviours that any page can ask for with an attribute.

// <form data-submit-on-change>: filters apply as soon as they change.
document.addEventListener("change", (event) => {
  event.target.closest("form[data-submit-on-change]")?.requestSubmit();
});

// <form data-confirm="question">
document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});
