import './kit/theme.css';
import './kit/kit.css';
import { render } from 'preact';
// First, so that the connection opens while the rest loads.
import { start } from './store.js';
import { App } from './app.js';

start();
render(<App />, document.body.appendChild(document.createElement('div')));
