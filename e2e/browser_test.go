package e2e

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
)

var (
	withBrowser = flag.Bool("browser", false, "test the dashboard in Chromium")
	screenshots = flag.String("screenshots", "", "`folder` for pictures of the dashboard")
)

// A browser is one tab of Chromium, which notes what it asks for and complains of.
type browser struct {
	tab    context.Context
	origin string

	mu         sync.Mutex
	requests   []string
	complaints []string
}

func startBrowser(t *testing.T, origin string) *browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:], // which leave out the sandbox only for root
		chromedp.ExecPath(must[string](t)(exec.LookPath("chromium"))), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))
	process, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	tab, closeTab := chromedp.NewContext(process)
	b := &browser{tab: tab, origin: origin}
	var wg sync.WaitGroup
	t.Cleanup(func() { closeTab(); wg.Wait() })

	messages := chromedp.Console(tab)
	wg.Go(func() {
		for m, err := range messages {
			if err == nil && m.Type != chromedp.ConsoleDebug {
				b.note(&b.complaints, m.String())
			}
		}
	})
	check(t, chromedp.Listen(tab, func(event any) {
		if e, ok := event.(*network.EventRequestWillBeSent); ok {
			b.note(&b.requests, e.Request.URL)
		}
	}))
	b.resize(t, 1280, 800)
	return b
}

func (b *browser) note(list *[]string, entry string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	*list = append(*list, entry)
}

func (b *browser) noted(list *[]string) []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(*list)
}

func inBrowser[T any](t *testing.T, b *browser, action chromedp.Action[T]) T {
	t.Helper()
	ctx, cancel := context.WithCancel(b.tab)
	defer cancel()
	defer context.AfterFunc(deadline(t), cancel)()
	return must[T](t)(chromedp.Run(ctx, action))
}

// eval returns the value of an expression as text.
func (b *browser) eval(t *testing.T, expression string) string {
	t.Helper()
	return inBrowser(t, b, chromedp.Evaluate[string]("String("+expression+")"))
}

func (b *browser) goTo(t *testing.T, view string) {
	t.Helper()
	b.eval(t, "location.hash = "+toJSON(t, "#/"+view))
}

func (b *browser) until(t *testing.T, condition string) {
	t.Helper()
	for ctx := deadline(t); b.eval(t, "Boolean("+condition+")") != "true"; {
		if ctx.Err() != nil {
			t.Fatalf("gave up waiting for %s; the page says:\n%.3000s\n%v", condition, b.eval(t, "document.body.innerText"), b.noted(&b.complaints))
		}
		inBrowser(t, b, chromedp.Evaluate[bool]("new Promise(resolve => setTimeout(resolve, 25, true))", chromedp.EvalAwaitPromise))
	}
}

// sees waits until the page shows all the texts.
func (b *browser) sees(t *testing.T, texts ...string) {
	t.Helper()
	b.until(t, toJSON(t, texts)+".every(text => document.body.innerText.includes(text))")
}

func (b *browser) finds(t *testing.T, selector string) {
	t.Helper()
	b.until(t, element(selector))
}

func element(selector string) string { return fmt.Sprintf("document.querySelector(%q)", selector) }

func (b *browser) howMany(t *testing.T, selector string) int {
	t.Helper()
	return inBrowser(t, b, chromedp.Evaluate[int](fmt.Sprintf("document.querySelectorAll(%q).length", selector)))
}

func (b *browser) press(t *testing.T, selector, keys string) {
	t.Helper()
	b.finds(t, selector)
	b.eval(t, element(selector)+".focus()")
	inBrowser(t, b, chromedp.KeyEvent(keys))
}

func (b *browser) resize(t *testing.T, width, height int64) {
	t.Helper()
	inBrowser(t, b, chromedp.EmulateViewport(width, height))
}

// inspect checks that the view fits a narrow window and that no text has become an element.
func (b *browser) inspect(t *testing.T, name string) {
	t.Helper()
	b.until(t, "!"+element("main [aria-busy]"))
	wantEqual(t, "elements made of text", b.howMany(t, "main img, main script"), 0)
	b.photograph(t, name, "light")
	b.photograph(t, name+"-dark", "dark")
	b.resize(t, 390, 800)
	b.photograph(t, name+"-narrow", "light")
	wantEqual(t, name+" is too wide by", b.eval(t, "document.documentElement.scrollWidth - document.documentElement.clientWidth"), "0")
	b.resize(t, 1280, 800)
}

func (b *browser) photograph(t *testing.T, name, scheme string) {
	t.Helper()
	if *screenshots == "" {
		return
	}
	_, err := chromedp.Call(b.tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	check(t, err)
	check(t, os.WriteFile(filepath.Join(*screenshots, name+".png"), inBrowser(t, b, chromedp.FullScreenshot(100)), 0o600))
}

// wantQuiet fails if the page has asked another origin, or complained of anything but the given failures.
func (b *browser) wantQuiet(t *testing.T, expected ...string) {
	t.Helper()
	b.mu.Lock()
	defer b.mu.Unlock()
	wantEqual(t, "requests were noted", len(b.requests) > 0, true)
	for _, url := range b.requests {
		if !strings.HasPrefix(url, b.origin+"/") {
			t.Errorf("the page asked for %s", url)
		}
	}
	for _, complaint := range b.complaints {
		if !slices.ContainsFunc(expected, func(e string) bool { return strings.Contains(complaint, e) }) {
			t.Errorf("the console has: %s", complaint)
		}
	}
	b.complaints = nil
}
