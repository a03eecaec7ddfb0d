keys: {greeting: hello, who: nobody}
return: said
defaults: {expect: {contains: "{{greeting}}"}}
rondo:
  - {name: "holds greet {{who}}", tool: say, args: {text: "{{greeting}} {{who}} {{ outer }}"}, echo: said}
